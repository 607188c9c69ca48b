#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "api/service/kafka/follower.hpp"
#include "api/service/kafka/forwarder.hpp"
#include "api/service/kafka/publisher.hpp"
#include "api/service/kafka/sender.hpp"

namespace precedent {

// Keeps one of a node's stores in step with its partition of the log. It is ready while its heartbeats come back in
// time, which also shows that it has caught up. Only the loop's thread calls it.
class Replica {
 public:
  // `on_heartbeat` is told of each that came back.
  Replica(const Node& node, Sender& sender, size_t partition, std::filesystem::path store, GroupCommit& commits,
          std::function<void()> on_heartbeat);

  size_t partition() const { return partition_; }
  bool is_ready() const { return is_ready_; }
  // That of an empty store, while this one is down.
  ReplicaState state() const;
  uint64_t foreign_records() const { return follower_.foreign_records(); }
  // Shared changes that are not yet known to have reached the other partitions' logs.
  uint64_t unforwarded() const;

  // Call it every few milliseconds.
  void tick();
  void finish();

 private:
  ResultListeners listeners();
  void send_heartbeat();
  void set_ready(bool ready);
  std::string trouble() const;
  int64_t try_snapshot(const std::stop_token& stop) const;

  const Node node_;
  Sender& sender_;
  const uint64_t own_id_;
  const size_t partition_;
  const std::filesystem::path store_;
  GroupCommit& commits_;
  const std::function<void()> on_heartbeat_;
  std::optional<int64_t> heartbeat_due_ms_ = 0;  // Absent while one is under way.
  std::atomic<bool> is_ready_ = false;           // Its threads read it.
  int64_t complaint_due_ms_;

  Follower follower_;
  Publisher publisher_;
  std::optional<Forwarder> forwarder_;
  std::optional<Periodic> snapshots_;
};

}  // namespace precedent
