#include "api/service/kafka/log_start.hpp"

#include <vector>

#include "api/service/kafka/partition_reader.hpp"
#include "api/service/kafka/producer.hpp"

namespace precedent {

TopicShape find_or_create_log(const KafkaClient& client, const KafkaOptions& options, size_t partition) {
  return find_or_create_topic(client, {options.topic, options.retention_ms, options.partitions}, partition);
}

void start_log(const KafkaClient& client, const KafkaOptions& options, std::string_view record) {
  std::vector<size_t> empty;
  for (size_t partition = 0; partition < options.partitions; ++partition) {
    if (bounds_of(client, options.topic, partition).end == 0) empty.push_back(partition);
  }
  if (empty.empty()) return;
  Producer producer(options);
  if (std::erase(empty, 0) > 0) {
    producer.send(options.topic, 0, {}, record);
    producer.flush("start the log");
  }
  if (empty.empty()) return;
  const KafkaMessage first = PartitionReader(client, options.topic, 0, 0).next(client.timeout_ms());
  if (!first) client.check(RD_KAFKA_RESP_ERR__TIMED_OUT, "start the log");
  for (const size_t partition : empty) producer.send(options.topic, partition, {}, payload_of(*first));
  producer.flush("start the log");
}

}  // namespace precedent
