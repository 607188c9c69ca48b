#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "api/service/commands/command_log.hpp"
#include "api/service/kafka/follower.hpp"
#include "api/service/kafka/log_format.hpp"
#include "api/service/kafka/publisher.hpp"

namespace precedent {

// A cluster's log. A command is done only when it comes back from Kafka, as every other node's does, and Kafka hands
// out a record only once every in-sync replica has it. The node is ready while its heartbeats come back in time, which
// also shows that it has caught up.
class KafkaLog final : public CommandLog {
 public:
  // `on_heartbeat` is told of each that came back.
  KafkaLog(const Node& node, std::filesystem::path store, size_t max_queue, std::function<void()> on_heartbeat);

  void append(Command command, Done done) override;
  void catch_up(std::function<void(bool)> then) override;
  bool is_ready() const override { return is_ready_; }
  std::vector<Figure> figures() const override;

 private:
  struct Pending {
    Done done;
    int64_t deadline_ms;
    size_t weight;
  };

  int64_t uptime_ms() const;
  std::optional<ReplicaState> state() const;
  void send(RecordHead::Kind kind, FunctionRef<void(Writer&)> write, size_t weight, Done done);
  void answer(uint64_t serial, Work& work);
  void give_up(uint64_t serial, rd_kafka_resp_err_t error);
  void tick();
  void send_heartbeat();
  void set_ready(bool ready);
  int64_t try_snapshot(const std::stop_token& stop) const;

  const Node node_;
  const std::filesystem::path store_;
  const size_t max_queue_;
  const std::function<void()> on_heartbeat_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();

  Encrypter encrypter_;
  std::string plain_;
  std::map<uint64_t, Pending> pending_;  // By serial, which is also the order of their deadlines.
  size_t pending_weight_ = 0;
  std::optional<int64_t> heartbeat_due_ms_ = 0;  // Absent while one is under way.
  bool is_ready_ = false;
  std::string last_failure_;
  int64_t complaint_due_ms_;

  Producer producer_;
  Follower follower_;
  Publisher publisher_;
  std::optional<Periodic> snapshots_;
};

}  // namespace precedent
