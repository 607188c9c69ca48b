#include "api/service/kafka/reply_reader.hpp"

#include <algorithm>

#include "api/service/kafka/partition_reader.hpp"
#include "api/service/kafka/topics.hpp"

namespace precedent {

ReplyReader::ReplyReader(const Node& node, Sender& sender)
    : node_(node),
      sender_(sender),
      own_id_(sender.node()),
      decrypter_(node.hashing_key),
      thread_("replies", [this](const std::stop_token& stop) { return try_reading(stop); }) {}

int64_t ReplyReader::try_reading(const std::stop_token& stop) {
  constexpr int64_t kPauseMs = 100;
  try {
    read(stop);
  } catch (const KafkaError& error) {
    trouble_.set(error.what());
  } catch (...) {
    node_.loop.fail(std::current_exception());
    return kDayMs;
  }
  is_reading_ = false;
  return kPauseMs;
}

// Its own probes come every second, so after a silence it starts again with a new client.
void ReplyReader::read(const std::stop_token& stop) {
  constexpr int kWaitMs = 50;
  constexpr int64_t kKeptMs = 10 * kMinuteMs;
  const KafkaOptions& options = node_.options;
  const std::string topic = options.replies_topic();
  const size_t partition = options.held().front();
  const KafkaClient client(options, PartitionReader::properties());
  check_replies_topic(
      client, options,
      find_or_create_topic(client, {topic, std::min(options.retention_ms, kKeptMs), options.partitions, true},
                           partition));
  const PartitionReader reader(client, topic, partition, bounds_of(client, topic, partition).end);
  trouble_.set("");
  is_reading_ = true;
  std::string own_key;
  Writer(own_key).fixed(own_id_);
  for (int64_t silent_ms = 0; !stop.stop_requested() && silent_ms < 2 * kSecondMs + options.timeout_ms;) {
    const KafkaMessage message = reader.next(kWaitMs);
    silent_ms = message ? 0 : silent_ms + kWaitMs;
    if (!message) {
      rd_kafka_poll(client.get(), 0);
    } else if (std::string_view(static_cast<const char*>(message->key), message->key_len) == own_key) {
      take(payload_of(*message));
    }
  }
}

void ReplyReader::take(std::string_view record) {
  const std::optional<Decrypter::Decrypted> decrypted = decrypter_.decrypt(record);
  if (!decrypted) return;
  Reader in(decrypted->plain);
  const RecordHead head = RecordHead::read(in);
  if (head.is_too_new() || head.kind != RecordHead::Kind::kReply || in.fixed<uint64_t>() != own_id_) return;
  const uint64_t serial = in.count();
  node_.loop.post(
      [&sender = sender_, serial, results = std::string(in.rest())] { sender.take_reply(serial, results); });
}

}  // namespace precedent
