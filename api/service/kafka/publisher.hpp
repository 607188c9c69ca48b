#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "api/service/kafka/node.hpp"
#include "api/service/kafka/periodic.hpp"
#include "api/service/kafka/producer.hpp"

namespace precedent {

// While this node leads, sends the store's outbox to the answers' topic, on a thread of its own. Every node keeps the
// outbox until a heartbeat says that it was delivered, so a new leader may repeat answers, and misses none.
class Publisher {
 public:
  Publisher(const Node& node, GroupCommit& commits, uint64_t own_id);

  // Publishes what is left, whether or not this node leads, because it may be the last to stop. No heartbeat
  // will tell of that, so it notes it in its own store.
  void finish();

  // All the answers below this number were delivered. Any thread may ask.
  uint64_t published() const { return published_; }

 private:
  int64_t try_publishing();
  // True if more are waiting.
  bool publish_some(bool only_as_leader);

  const Node node_;
  GroupCommit& commits_;
  const uint64_t own_id_;
  std::atomic<uint64_t> published_ = 0;

  // Only its own thread uses these.
  std::optional<Producer> producer_;
  std::string known_topic_;
  bool is_failing_ = false;
  std::optional<Periodic> thread_;
};

}  // namespace precedent
