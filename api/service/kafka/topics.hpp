#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/service/kafka/client.hpp"

// These wait for the brokers, and throw KafkaError if they do not answer in time.
namespace precedent {

struct TopicShape {
  int partitions = 0;
  int replicas = 0;  // This and the leader are of the partition that was asked about.
  int leader = -1;
};

// Absent if there is no such topic.
std::optional<TopicShape> find_topic(const KafkaClient& client, const std::string& topic, size_t partition = 0);

struct NewTopic {
  std::string name;
  int64_t retention_ms = 0;
  size_t partitions = 1;
  bool may_lose_records = false;
};

// On up to three brokers. Throws InputError if it is there with too few partitions.
TopicShape find_or_create_topic(const KafkaClient& client, const NewTopic& topic, size_t partition = 0);

// Throws InputError, with the remedy, if the log's topic could lose an answered event or keep an erased card's for
// longer than the options say. Returns how long that may be, unless the brokers will not tell.
std::optional<int64_t> check_log_topic(const KafkaClient& client, const KafkaOptions& options, TopicShape shape);

// The same for the topic of replies, which may lose them.
void check_replies_topic(const KafkaClient& client, const KafkaOptions& options, TopicShape shape);

// The offsets of a partition's oldest record, and of its next.
struct LogBounds {
  uint64_t first = 0;
  uint64_t end = 0;
};
LogBounds bounds_of(const KafkaClient& client, const std::string& topic, size_t partition);

}  // namespace precedent
