#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/service/commands/command_log.hpp"
#include "api/service/kafka/follower.hpp"
#include "api/service/kafka/log_format.hpp"
#include "api/service/kafka/producer.hpp"
#include "api/service/kafka/publisher.hpp"

namespace precedent {

// A cluster's log. A command is done only when it comes back from Kafka, as every other node's does. It is answered
// once the brokers have acknowledged it too: some let it be read while too few of them have it. The node is ready while
// its heartbeats come back in time, which also shows that it has caught up.
class KafkaLog final : public CommandLog {
 public:
  // `on_heartbeat` is told of each that came back.
  KafkaLog(const Node& node, std::filesystem::path store, size_t max_queue, std::function<void()> on_heartbeat);

  void append(Command command, Done done) override;
  void catch_up(std::function<void(bool)> then) override;
  void finish() override {
    if (is_ready_) publisher_.finish();
  }
  bool is_ready() const override { return is_ready_; }
  std::vector<Figure> figures() const override;

 private:
  // The commands of one record.
  struct Batch {
    std::string plain{};  // Until it is sent.
    int64_t deadline_ms = 0;
    size_t weight = 0;
    std::vector<Done> waiting{};
    std::vector<Work> results{};
    bool is_delivered = false;
  };

  int64_t uptime_ms() const;
  std::optional<ReplicaState> state() const;
  Batch new_batch(RecordHead::Kind kind) const;
  void send_gathered();
  void send(Batch batch);
  void answer(uint64_t serial);
  void take_result(uint64_t serial, Work& work);
  void take_report(uint64_t serial, rd_kafka_resp_err_t error);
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
  std::string command_bytes_;
  // Commands gather here while a record is on its way, so a busy node writes few records and an idle one never waits.
  Batch gathered_;
  size_t unreported_ = 0;                        // Records that the producer has yet to report on.
  std::map<uint64_t, Batch> sent_;               // By serial.
  size_t weight_ = 0;                            // Of all that wait.
  std::optional<int64_t> heartbeat_due_ms_ = 0;  // Absent while one is under way.
  std::atomic<bool> is_ready_ = false;           // The snapshots' thread reads it.
  std::string last_failure_;
  int64_t complaint_due_ms_;

  Producer producer_;
  Follower follower_;
  Publisher publisher_;
  std::optional<Periodic> snapshots_;
};

}  // namespace precedent
