#include "api/service/charge_intake.hpp"

#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/forms/requests.hpp"
#include "api/service/http/log.hpp"
#include "engine/base/errors.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {
namespace {

constexpr int64_t kIntakePauseMs = 20;

// A node that dies, or is not ready and so does not poll, gives up its partitions within seconds.
KafkaProperties in_group(const KafkaOptions& options) {
  return {{"group.id", options.topic + ".charges"},
          {"auto.offset.reset", "earliest"},
          {"enable.auto.commit", "false"},
          {"check.crcs", "true"},
          {"session.timeout.ms", "6000"},
          {"heartbeat.interval.ms", "1000"},
          {"max.poll.interval.ms", "10000"},
          {"fetch.wait.max.ms", "100"},
          {"socket.timeout.ms", "15000"}};
}

}  // namespace

ChargeIntake::ChargeIntake(Service& service)
    : service_(service),
      topic_(service.config().kafka.charges_topic),
      client_(service.config().kafka, in_group(service.config().kafka)) {
  rd_kafka_poll_set_consumer(client_.get());
  service_.loop().post([this] { read_some(); });
}

void ChargeIntake::read_some() {
  constexpr size_t kMostCharges = 256;
  constexpr size_t kMostBytes = 256 << 10;
  if (!service_.is_ready()) return service_.loop().after(kIntakePauseMs, [this] { read_some(); });
  if (!std::exchange(is_subscribed_, true)) {
    const Partitions all(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(all.get(), topic_.c_str(), RD_KAFKA_PARTITION_UA);
    client_.check(rd_kafka_subscribe(client_.get(), all.get()), "read the topic " + topic_);
  }
  for (size_t count = 0, bytes = 0; count < kMostCharges && bytes < kMostBytes; ++count) {
    const KafkaMessage message(rd_kafka_consumer_poll(client_.get(), 0));
    if (!message) break;
    if (std::exchange(last_error_, message->err) != message->err && message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
      log_event(Level::kWarning, "charges_unread",
                {{"topic", topic_}, {"cause", rd_kafka_message_errstr(message.get())}});
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    bytes += message->len;
    admit(*message);
  }
  if (offsets_.empty()) return service_.loop().after(kIntakePauseMs, [this] { read_some(); });
  submit();
}

void ChargeIntake::admit(const rd_kafka_message_t& message) {
  const Place place{message.partition, message.offset};
  offsets_[place.partition] = place.offset + 1;
  try {
    if (message.len > service_.config().server.max_body_bytes)
      throw InputError("it is larger than server.max_body_bytes");
    auto [charge, card] = read_charge(parse_json(payload_of(message)), service_.config().input.time.zone);
    service_.admit(std::move(charge), card, command_);
    places_.push_back(place);
    if (has_seen_number_) return;
    has_seen_number_ = is_card_number(standard_card(card));
    if (has_seen_number_)
      log_event(Level::kWarning, "card_numbers_in_topic",
                {{"topic", topic_}, {"remedy", "write tokens to it instead"}});
  } catch (const InputError& error) {
    refuse(place, error.what());
  }
}

void ChargeIntake::refuse(Place place, const std::string& cause) {
  service_.metrics().count_refused_charge();
  log_event(Level::kError, "charge_refused",
            {{"topic", topic_}, {"partition", place.partition}, {"offset", place.offset}, {"cause", cause}});
}

void ChargeIntake::submit() {
  if (learned_ == places_.size()) return finish();
  Command part = command_;
  if (is_too_large_) {
    part.events = {command_.events[learned_]};
    if (!part.old_names.empty()) part.old_names = {command_.old_names[learned_]};
  }
  const size_t count = part.events.size();
  service_.submit(std::move(part), [this, count](const Work& work) { take_result(work, count); });
}

void ChargeIntake::take_result(const Work& work, size_t count) {
  if (work.stored) {
    for (size_t i = 0; i < count; ++i) {
      if (work.events[i].status == Event::Status::kConflict)
        refuse(places_[learned_ + i], "id: belongs to a different charge");
    }
    learned_ += count;
    return submit();
  }
  if (!work.refusal.empty() && std::exchange(is_too_large_, true)) refuse(places_[learned_++], work.refusal);
  service_.loop().after(kIntakePauseMs, [this] { submit(); });
}

void ChargeIntake::finish() {
  const Partitions read(rd_kafka_topic_partition_list_new(1));
  for (const auto& [partition, offset] : offsets_)
    rd_kafka_topic_partition_list_add(read.get(), topic_.c_str(), partition)->offset = offset;
  // If this fails, they are read again.
  rd_kafka_commit(client_.get(), read.get(), 1);
  command_ = {};
  places_.clear();
  offsets_.clear();
  learned_ = 0;
  is_too_large_ = false;
  service_.loop().post([this] { read_some(); });
}

}  // namespace precedent
