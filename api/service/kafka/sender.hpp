#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/service/kafka/cipher.hpp"
#include "api/service/kafka/log_format.hpp"
#include "api/service/kafka/node.hpp"
#include "api/service/kafka/producer.hpp"

namespace precedent {

// Writes a node's records, and keeps whoever waits for them. A command is answered once its result has come, from this
// node's store or in another node's reply, and the brokers have acknowledged it too: some let it be read while too few
// of them have it. Only the loop's thread calls it.
class Sender {
 public:
  // `max_queue` is in events, for each partition.
  Sender(const Node& node, size_t max_queue);

  const Session& session() const { return encrypter_.session(); }
  uint64_t node() const { return encrypter_.node(); }
  int64_t uptime_ms() const;
  void set_cluster(uint64_t cluster) { cluster_ = cluster; }

  // These three always call `done`.
  void append(size_t partition, const Command& command, Done done);
  void send_alone(size_t partition, RecordHead::Kind kind, std::string_view body, Done done);
  // A reply to itself, which shows that it would hear another node's.
  void send_probe(Done done);

  // `results` has each that `write_result` gave.
  void reply(const Asker& asker, std::string_view results);

  // A record's results come in order, and all stored or none. Those that come too late have had their refusal.
  void take_result(uint64_t serial, Work& work);
  void take_reply(uint64_t serial, std::string_view results);

  // Call it every few milliseconds.
  void tick();

  std::string trouble() const { return producer_.client().trouble(); }
  const std::string& last_failure() const { return last_failure_; }
  // How many partitions did not answer in time when they were last sent something.
  size_t silent_partitions() const;

 private:
  // The commands of one record.
  struct Batch {
    std::optional<size_t> partition{};  // Absent for a probe.
    std::string plain{};                // Until it is sent.
    int64_t deadline_ms = 0;
    size_t weight = 0;
    std::vector<Done> waiting{};
    std::vector<Work> results{};
    bool is_delivered = false;
  };

  struct Queue {
    bool is_held = false;
    // Commands gather here while a record is on its way, so a busy node writes few records and an idle one never waits.
    Batch gathered{};
    size_t unreported = 0;  // Records that the producer has yet to report on.
    size_t weight = 0;      // Of all that wait.
    bool is_silent = false;
  };

  Batch new_batch(size_t partition, RecordHead::Kind kind, size_t padding = 0) const;
  rd_kafka_resp_err_t send_reply(const Asker& asker, std::string_view results, uint64_t tag);
  void send_gathered(size_t partition);
  void send(Batch batch);
  Batch take_out(uint64_t serial, bool is_silent);
  void answer(uint64_t serial);
  void take_report(uint64_t serial, rd_kafka_resp_err_t error);
  void give_up(uint64_t serial, rd_kafka_resp_err_t error);

  const Node node_;
  const size_t max_queue_;
  const size_t reply_to_;
  const std::string replies_topic_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  uint64_t cluster_ = 0;
  Encrypter encrypter_;
  std::string command_bytes_;
  std::vector<Queue> queues_;              // By partition.
  std::map<uint64_t, Batch> sent_;         // By serial.
  std::map<uint64_t, size_t> unreported_;  // Their partitions, by serial.
  std::string last_failure_;
  Producer producer_;
};

}  // namespace precedent
