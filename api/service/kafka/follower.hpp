#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/service/commands/command.hpp"
#include "api/service/http/loop.hpp"
#include "api/service/kafka/cipher.hpp"
#include "api/service/kafka/client.hpp"
#include "api/service/kafka/periodic.hpp"
#include "api/service/kafka/topics.hpp"

namespace precedent {

// What the parts of a node share. All of it outlives them, and any thread may use it.
struct Node {
  const Config& config;
  const KafkaOptions& options;
  const std::string& hashing_key;
  GroupCommit& commits;
  const Effects& effects;
  Loop& loop;
};

// Reads the log on a thread of its own, from where the store stands, and gives the store every record once and in
// order. It waits out the brokers' failures and the store's. If the store can never follow the log, it stops the loop.
// Any thread may call it.
class Follower {
 public:
  // `answer` is told on the loop's thread of each command in the records that `own` wrote.
  Follower(const Node& node, const Session& own, std::function<void(uint64_t serial, Work&)> answer);

  // Zero until the log is known to be this store's.
  uint64_t cluster() const { return joined_; }
  uint64_t foreign_records() const { return foreign_records_; }
  // Why it is not reading, if it knows.
  std::string trouble() const;

 private:
  void set_trouble(std::string cause);
  int64_t try_following(const std::stop_token& stop);
  void follow(const std::stop_token& stop);
  void read_position();
  LogBounds open_log();
  void start_log() const;
  [[noreturn]] void refuse_if_lasting(std::optional<int64_t> since_ms, const std::string& cause);

  void take(const rd_kafka_message_t& message, std::vector<Work>& works);
  Work join(const std::optional<Decrypter::Decrypted>& first);
  std::vector<Work> works_in(const Decrypter::Decrypted& record, uint64_t offset);
  bool is_new(const Decrypter::Decrypted& record);
  void note_foreign(uint64_t offset);

  const Node node_;
  const SharedSettings settings_;
  const Session own_;
  const std::function<void(uint64_t, Work&)> answer_;

  // Only its own thread uses these.
  std::optional<KafkaClient> client_;
  bool was_silent_ = false;  // The client is then replaced.
  Decrypter decrypter_;
  std::optional<uint64_t> failures_;  // The store's, when the next four were read from it.
  uint64_t cluster_ = 0;              // Zero for a store that has yet to join one.
  uint64_t position_ = 0;             // As the store will have it, once it has done all that it was given.
  uint64_t last_record_ = 0;
  std::map<uint64_t, uint64_t> serials_;  // The last of each node, likewise.
  uint64_t next_offset_ = 0;
  std::optional<int64_t> missing_since_ms_;
  bool has_checked_topic_ = false;

  std::atomic<uint64_t> joined_ = 0;
  std::atomic<uint64_t> foreign_records_ = 0;
  mutable std::mutex mutex_;
  std::string trouble_;  // Guarded by mutex_.
  Periodic thread_;
};

}  // namespace precedent
