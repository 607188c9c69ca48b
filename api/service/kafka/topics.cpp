#include "api/service/kafka/topics.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using AdminResult = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

constexpr int kMostReplicas = 3;

Metadata metadata_of(const KafkaClient& client, const std::string& topic) {
  const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> handle(
      rd_kafka_topic_new(client.get(), topic.c_str(), nullptr));
  const rd_kafka_metadata_t* found = nullptr;
  client.check(rd_kafka_metadata(client.get(), 0, handle.get(), &found, client.timeout_ms()), "reach the brokers");
  return Metadata(found);
}

// Without a broker, the request goes to the controller.
AdminResult administer(const KafkaClient& client, std::optional<int> broker,
                       FunctionRef<void(const rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)> request) {
  const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> queue(rd_kafka_queue_new(client.get()));
  const Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_ANY));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), client.timeout_ms(), nullptr, 0);
  rd_kafka_AdminOptions_set_operation_timeout(options.get(), client.timeout_ms(), nullptr, 0);
  if (broker) rd_kafka_AdminOptions_set_broker(options.get(), *broker, nullptr, 0);
  request(options.get(), queue.get());
  AdminResult result(rd_kafka_queue_poll(queue.get(), 2 * client.timeout_ms()));
  if (!result) client.check(RD_KAFKA_RESP_ERR__TIMED_OUT, "reach the brokers");
  return result;
}

// A segment is deleted whole, once its newest record has expired.
int64_t segment_ms_for(int64_t retention_ms) { return std::min(retention_ms / 4, kHourMs); }

void create_topic(const KafkaClient& client, const NewTopic& shape) {
  const auto& [topic, retention_ms, partitions, may_lose_records] = shape;
  const int replicas = std::clamp(metadata_of(client, topic)->broker_cnt, 1, kMostReplicas);
  KafkaProperties settings{{"cleanup.policy", "delete"},
                           {"retention.ms", std::to_string(retention_ms)},
                           {"retention.bytes", "-1"},
                           {"segment.ms", std::to_string(segment_ms_for(retention_ms))},
                           {"message.timestamp.type", "LogAppendTime"},
                           {"max.message.bytes", std::to_string(KafkaOptions::kMaxRecordBytes)},
                           {"min.insync.replicas", replicas > 1 ? "2" : "1"},
                           {"unclean.leader.election.enable", "false"}};
  // Kafka relies on replicas and does not sync, so a lone broker would lose records to a power cut.
  if (replicas == 1 && !may_lose_records) settings["flush.messages"] = "1";
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(
      rd_kafka_NewTopic_new(topic.c_str(), static_cast<int>(partitions), replicas, nullptr, 0));
  for (const auto& [name, value] : settings) rd_kafka_NewTopic_set_config(wanted.get(), name.c_str(), value.c_str());
  const AdminResult result =
      administer(client, std::nullopt, [&](const rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
        rd_kafka_NewTopic_t* one = wanted.get();
        rd_kafka_CreateTopics(client.get(), &one, 1, options, queue);
      });
  const std::string doing = "create the topic " + topic;
  client.check(rd_kafka_event_error(result.get()), doing);
  size_t count = 0;
  const rd_kafka_topic_result_t* const* created =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(result.get()), &count);
  const rd_kafka_resp_err_t error = count == 1 ? rd_kafka_topic_result_error(*created) : RD_KAFKA_RESP_ERR_UNKNOWN;
  if (error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) client.check(error, doing);
}

// Empty if the brokers will not tell.
KafkaProperties settings_of(const KafkaClient& client, const std::string& topic, int broker) {
  const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> asked(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  const AdminResult result =
      administer(client, broker, [&](const rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
        rd_kafka_ConfigResource_t* one = asked.get();
        rd_kafka_DescribeConfigs(client.get(), &one, 1, options, queue);
      });
  const std::string doing = "read the settings of the topic " + topic;
  if (rd_kafka_event_error(result.get()) == RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE) return {};
  client.check(rd_kafka_event_error(result.get()), doing);
  size_t count = 0;
  const rd_kafka_ConfigResource_t* const* described =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(result.get()), &count);
  if (count != 1 || rd_kafka_ConfigResource_error(*described) == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    return {};
  client.check(rd_kafka_ConfigResource_error(*described), doing);
  const rd_kafka_ConfigEntry_t* const* entries = rd_kafka_ConfigResource_configs(*described, &count);
  KafkaProperties settings;
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    if (const char* value = rd_kafka_ConfigEntry_value(entry)) settings[rd_kafka_ConfigEntry_name(entry)] = value;
  }
  return settings;
}

// A topic's settings, as far as the brokers tell them.
class TopicSettings {
 public:
  TopicSettings(const KafkaClient& client, std::string topic, TopicShape shape)
      : topic_(std::move(topic)), settings_(settings_of(client, topic_, shape.leader)) {}

  bool is_known() const { return !settings_.empty(); }
  std::string text(const char* name) const { return settings_.contains(name) ? settings_.at(name) : ""; }
  int64_t number(const char* name) const {
    return static_cast<int64_t>(std::min<double>(plain_number(text(name)).value_or(0), kDistantFutureMs));
  }

  void require(bool holds, const char* name, const std::string& wanted, std::string_view otherwise) const {
    if (holds) return;
    throw InputError(fmt::format("the topic {} has {}={}, so {}. Set {}={} on it", topic_, name, text(name), otherwise,
                                 name, wanted));
  }

  void require_expiry(int64_t within_ms, std::string_view if_compacted) const {
    constexpr const char* kName = "retention.ms";
    require(text("cleanup.policy") == "delete", "cleanup.policy", "delete", if_compacted);
    require(number(kName) >= 0 && number(kName) <= within_ms, kName, std::to_string(within_ms), kKeeps);
  }

  static constexpr std::string_view kKeeps = "it would keep an erased card's events for longer than kafka.retention";

 private:
  std::string topic_;
  KafkaProperties settings_;
};

}  // namespace

std::optional<TopicShape> find_topic(const KafkaClient& client, const std::string& topic, size_t partition) {
  const Metadata metadata = metadata_of(client, topic);
  if (metadata->topic_cnt != 1 || metadata->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) return std::nullopt;
  const rd_kafka_metadata_topic_t& found = *metadata->topics;
  client.check(found.err, "use the topic " + topic);
  const std::span partitions(found.partitions, static_cast<size_t>(found.partition_cnt));
  if (partition >= partitions.size()) return TopicShape{found.partition_cnt};
  const auto own = std::ranges::find(partitions, static_cast<int32_t>(partition), &rd_kafka_metadata_partition_t::id);
  if (own == partitions.end() || own->leader < 0) throw KafkaError(fmt::format("the topic {} has no leader", topic));
  return TopicShape{found.partition_cnt, own->replica_cnt, own->leader};
}

TopicShape find_or_create_topic(const KafkaClient& client, const NewTopic& topic, size_t partition) {
  constexpr int kPauseMs = 50;
  std::optional<TopicShape> shape = find_topic(client, topic.name, partition);
  if (!shape) create_topic(client, topic);
  // The other brokers hear of it a moment later.
  for (int waited_ms = 0; !shape && waited_ms < client.timeout_ms(); waited_ms += kPauseMs) {
    std::this_thread::sleep_for(std::chrono::milliseconds(kPauseMs));
    shape = find_topic(client, topic.name, partition);
  }
  if (!shape) throw KafkaError(fmt::format("the topic {} was created, and is not there yet", topic.name));
  if (std::cmp_greater_equal(shape->partitions, topic.partitions)) return *shape;
  throw InputError(
      fmt::format("the topic {} has {}, and --partitions is {}. Give every node the number that its cluster began with",
                  topic.name, counted(static_cast<size_t>(shape->partitions), "partition"), topic.partitions));
}

std::optional<int64_t> check_log_topic(const KafkaClient& client, const KafkaOptions& options, TopicShape shape) {
  constexpr std::string_view kLoses = "it could lose answered events";
  constexpr int64_t kLeastRecordBytes = 512 << 10;
  const TopicSettings settings(client, options.topic, shape);
  if (!settings.is_known()) return std::nullopt;
  settings.require_expiry(options.retention_ms, kLoses);
  settings.require(settings.text("unclean.leader.election.enable") != "true", "unclean.leader.election.enable", "false",
                   kLoses);
  settings.require(shape.replicas == 1 || settings.number("min.insync.replicas") > 1, "min.insync.replicas", "2",
                   kLoses);
  settings.require(settings.number("retention.bytes") < 0, "retention.bytes", "-1", "it could expire at any time");
  const int64_t retention_ms = settings.number("retention.ms");
  settings.require(options.snapshots.empty() || retention_ms >= 2 * options.snapshot_ms, "retention.ms",
                   std::to_string(options.retention_ms), "it could expire between two snapshots");
  settings.require(options.partitions == 1 || settings.number("max.message.bytes") >= kLeastRecordBytes,
                   "max.message.bytes", std::to_string(KafkaOptions::kMaxRecordBytes),
                   "it could not take what partitions tell each other");
  return retention_ms + settings.number("segment.ms");
}

void check_replies_topic(const KafkaClient& client, const KafkaOptions& options, TopicShape shape) {
  const TopicSettings settings(client, options.replies_topic(), shape);
  if (settings.is_known()) settings.require_expiry(options.retention_ms, TopicSettings::kKeeps);
}

LogBounds bounds_of(const KafkaClient& client, const std::string& topic, size_t partition) {
  // Not by rd_kafka_query_watermark_offsets, which in librdkafka 2.0 never returns while the leader is dead.
  const auto offset_of = [&](int64_t end) {
    const Partitions asked(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(asked.get(), topic.c_str(), static_cast<int32_t>(partition))->offset = end;
    const std::string doing = "find the ends of the topic " + topic;
    client.check(rd_kafka_offsets_for_times(client.get(), asked.get(), client.timeout_ms()), doing);
    client.check(asked->elems->err, doing);
    if (asked->elems->offset < 0) client.check(RD_KAFKA_RESP_ERR__NO_OFFSET, doing);
    return static_cast<uint64_t>(asked->elems->offset);
  };
  return {offset_of(RD_KAFKA_OFFSET_BEGINNING), offset_of(RD_KAFKA_OFFSET_END)};
}

}  // namespace precedent
