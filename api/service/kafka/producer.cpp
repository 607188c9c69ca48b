#include "api/service/kafka/producer.hpp"

#include <bit>
#include <utility>

namespace precedent {

Producer::Producer(KafkaOptions options)
    : Producer(
          std::move(options),
          [this](uint64_t /*tag*/, rd_kafka_resp_err_t error) {
            if (error != RD_KAFKA_RESP_ERR_NO_ERROR) failure_ = error;
          },
          [] {}) {}

Producer::Producer(KafkaOptions options, DeliveryReport report, std::function<void()> wake)
    : options_(std::move(options)), report_(std::move(report)), wake_(std::move(wake)) {
  connect();
}

Producer::~Producer() { set_waking(false); }

void Producer::connect() {
  const std::string timeout = std::to_string(options_.timeout_ms);
  const KafkaProperties properties{{"acks", "all"},
                                   {"enable.idempotence", "true"},
                                   {"linger.ms", "0"},
                                   {"retry.backoff.ms", "20"},
                                   {"message.timeout.ms", timeout},
                                   {"request.timeout.ms", timeout}};
  client_ = std::make_unique<KafkaClient>(options_, properties, report_);
  set_waking(true);
}

void Producer::set_waking(bool wakes) {
  const Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> reports(rd_kafka_queue_get_main(client_->get()));
  const auto wake = [](rd_kafka_t* /*handle*/, void* own) { static_cast<Producer*>(own)->wake_(); };
  rd_kafka_queue_cb_event_enable(reports.get(), wakes ? +wake : nullptr, this);
}

rd_kafka_resp_err_t Producer::send(const std::string& topic, std::optional<size_t> partition, std::string_view key,
                                   std::string_view bytes, uint64_t tag) {
  const int32_t place = partition ? static_cast<int32_t>(*partition) : RD_KAFKA_PARTITION_UA;
  const rd_kafka_resp_err_t error = rd_kafka_producev(
      client_->get(), RD_KAFKA_VTYPE_TOPIC, topic.c_str(), RD_KAFKA_VTYPE_PARTITION, place, RD_KAFKA_VTYPE_MSGFLAGS,
      RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.data(), key.size(), RD_KAFKA_VTYPE_VALUE, bytes.data(), bytes.size(),
      RD_KAFKA_VTYPE_OPAQUE, std::bit_cast<void*>(tag), RD_KAFKA_VTYPE_END);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) failure_ = error;
  return error;
}

void Producer::give_up_records() {
  rd_kafka_purge(client_->get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd_kafka_poll(client_->get(), 0);
}

void Producer::poll() {
  rd_kafka_poll(client_->get(), 0);
  // An idempotent producer that has lost track of its records refuses all others.
  if (rd_kafka_fatal_error(client_->get(), nullptr, 0) == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  give_up_records();
  set_waking(false);
  connect();
}

void Producer::flush(std::string_view doing) {
  if (rd_kafka_flush(client_->get(), 2 * client_->timeout_ms()) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    give_up_records();
    failure_ = RD_KAFKA_RESP_ERR__TIMED_OUT;
  }
  poll();
  client_->check(std::exchange(failure_, RD_KAFKA_RESP_ERR_NO_ERROR), doing);
}

}  // namespace precedent
