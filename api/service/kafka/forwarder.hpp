#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "api/service/kafka/cipher.hpp"
#include "api/service/kafka/node.hpp"
#include "api/service/kafka/periodic.hpp"
#include "api/service/kafka/producer.hpp"

namespace precedent {

// Puts a partition's shared changes in the other partitions' logs, on a thread of its own. The leader does it, and so
// does any node that sees them go unconfirmed. Every node keeps them until a heartbeat says that they were delivered,
// and their numbers let each partition pass over copies.
class Forwarder {
 public:
  // It rests while `is_ready` is false, because a node that is catching up would only repeat the others.
  Forwarder(const Node& node, size_t partition, const GroupCommit& commits, uint64_t own_id,
            const std::atomic<bool>& is_ready);

  // Forwards what is left, whether or not this node leads.
  void finish();

  // All the changes below this number were delivered. Any thread may ask.
  uint64_t forwarded() const { return forwarded_; }

 private:
  int64_t try_forwarding();
  bool is_own_turn(const ReplicaState& state, uint64_t shared);
  // True if more are waiting.
  bool forward_some(bool only_in_turn);

  const Node node_;
  const size_t partition_;
  const GroupCommit& commits_;
  const uint64_t own_id_;
  const std::atomic<bool>& is_ready_;
  std::atomic<uint64_t> forwarded_ = 0;

  // Only its own thread uses these.
  Encrypter encrypter_;
  std::optional<Producer> producer_;
  uint64_t confirmed_ = 0;
  uint64_t watched_ = 0;  // There were this many changes at `watched_ms_`.
  int64_t watched_ms_ = 0;
  std::optional<int64_t> standing_in_until_ms_;
  bool is_failing_ = false;
  std::optional<Periodic> thread_;
};

}  // namespace precedent
