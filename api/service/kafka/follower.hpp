#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/service/kafka/cipher.hpp"
#include "api/service/kafka/client.hpp"
#include "api/service/kafka/periodic.hpp"
#include "api/service/kafka/record_works.hpp"
#include "api/service/kafka/topics.hpp"

namespace precedent {

// Reads one partition of the log on a thread of its own, from where the store stands, and gives the store every record
// once and in order. It waits out the brokers' failures and the store's. If the store can never follow the log, it
// stops the loop. Any thread may call it.
class Follower {
 public:
  Follower(const Node& node, size_t partition, GroupCommit& commits, ResultListeners listeners);

  // Zero until the log is known to be this store's.
  uint64_t cluster() const { return joined_; }
  // As `RecordWorks::has_rulebook`.
  bool has_rulebook() const { return has_rulebook_; }
  uint64_t foreign_records() const { return foreign_records_; }
  // Why it is not reading, if it knows.
  std::string trouble() const { return trouble_.get(); }

 private:
  int64_t try_following(const std::stop_token& stop);
  void follow(const std::stop_token& stop);
  void read_position();
  LogBounds open_log();

  [[noreturn]] void refuse_if_lasting(std::optional<int64_t> since_ms, const std::string& cause);

  void take(const rd_kafka_message_t& message, std::vector<Work>& works);
  Work join(const std::optional<Decrypter::Decrypted>& first);
  std::vector<Work> works_in(const Decrypter::Decrypted& record, uint64_t offset);
  bool is_new(const Decrypter::Decrypted& record);
  void note_foreign(uint64_t offset);

  const Node node_;
  const SharedSettings settings_;
  const size_t partition_;
  GroupCommit& commits_;
  const ResultListeners listeners_;

  // Only its own thread uses these.
  std::optional<KafkaClient> client_;
  bool was_silent_ = false;  // The client is then replaced.
  Decrypter decrypter_;
  std::optional<uint64_t> failures_;  // The store's, when the next five were read from it.
  uint64_t cluster_ = 0;              // Zero for a store that has yet to join one.
  uint64_t position_ = 0;             // As the store will have it, once it has done all that it was given.
  uint64_t last_record_ = 0;
  std::map<uint64_t, uint64_t> serials_;  // The last of each node, likewise.
  std::optional<RecordWorks> works_;
  uint64_t next_offset_ = 0;
  std::optional<int64_t> missing_since_ms_;
  bool has_checked_topic_ = false;

  std::atomic<uint64_t> joined_ = 0;
  std::atomic<uint64_t> foreign_records_ = 0;
  std::atomic<bool> has_rulebook_ = false;
  Trouble trouble_;
  Periodic thread_;
};

}  // namespace precedent
