#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/service/kafka/client.hpp"

// These wait for the brokers, and throw KafkaError if they do not answer in time.
namespace precedent {

struct TopicShape {
  int partitions = 0;
  int replicas = 0;  // This and the leader are the first partition's.
  int leader = -1;
};

// Absent if there is no such topic.
std::optional<TopicShape> find_topic(const KafkaClient& client, const std::string& topic);

// With one partition, on up to three brokers, and with settings under which nothing acknowledged is lost.
TopicShape find_or_create_topic(const KafkaClient& client, const std::string& topic, int64_t retention_ms);

// Throws InputError, with the remedy, if the log's topic could lose an answered event or keep an erased card's for
// longer than the options say. Returns how long that may be, unless the brokers will not tell.
std::optional<int64_t> check_log_topic(const KafkaClient& client, const KafkaOptions& options, TopicShape shape);

// The offsets of the first partition's oldest record, and of its next.
struct LogBounds {
  uint64_t first = 0;
  uint64_t end = 0;
};
LogBounds bounds_of(const KafkaClient& client, const std::string& topic);

}  // namespace precedent
