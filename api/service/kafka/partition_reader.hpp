#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "api/service/kafka/client.hpp"

namespace precedent {

// Reads one partition of a topic, from an offset.
class PartitionReader {
 public:
  // For its client. An offset that the topic lacks must be an error, and never a jump to one that it has. And a stray
  // writer's open transaction must hold up nobody.
  static KafkaProperties properties() {
    return {{"auto.offset.reset", "error"},          {"enable.auto.commit", "false"},
            {"enable.auto.offset.store", "false"},   {"check.crcs", "true"},
            {"isolation.level", "read_uncommitted"}, {"fetch.wait.max.ms", "50"},
            {"fetch.error.backoff.ms", "20"}};
  }

  PartitionReader(const KafkaClient& client, const std::string& topic, size_t partition, uint64_t offset)
      : client_(client),
        doing_("read the topic " + topic),
        topic_(rd_kafka_topic_new(client.get(), topic.c_str(), nullptr)),
        partition_(static_cast<int32_t>(partition)) {
    if (rd_kafka_consume_start(topic_.get(), partition_, static_cast<int64_t>(offset)) != 0)
      client.check(rd_kafka_last_error(), doing_);
  }
  ~PartitionReader() { rd_kafka_consume_stop(topic_.get(), partition_); }
  PartitionReader(const PartitionReader&) = delete;
  PartitionReader& operator=(const PartitionReader&) = delete;

  // Null if none comes in time.
  KafkaMessage next(int wait_ms) const {
    KafkaMessage message(rd_kafka_consume(topic_.get(), partition_, wait_ms));
    if (message) client_.check(message->err, doing_);
    return message;
  }

 private:
  const KafkaClient& client_;
  std::string doing_;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
  int32_t partition_;
};

}  // namespace precedent
