#include "api/service/kafka/client.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "api/input/fields/clock.hpp"
#include "engine/base/errors.hpp"
#include "store/disk/secrets.hpp"

namespace precedent {
namespace {

KafkaProperties security_of(const KafkaOptions& options) {
  const bool sasl = !options.sasl_mechanism.empty();
  KafkaProperties properties{
      {"security.protocol", std::string(sasl ? "sasl_" : "") + (options.tls ? "ssl" : "plaintext")}};
  if (!options.tls_ca.empty()) properties["ssl.ca.location"] = options.tls_ca;
  if (!options.tls_certificate.empty()) {
    properties["ssl.certificate.location"] = options.tls_certificate;
    properties["ssl.key.location"] = options.tls_key;
  }
  if (!sasl) return properties;
  const std::optional<std::string> password = environment("PRECEDENT_KAFKA_PASSWORD");
  if (!password) throw InputError("kafka.sasl_mechanism needs the password, in PRECEDENT_KAFKA_PASSWORD");
  properties["sasl.mechanism"] = options.sasl_mechanism;
  properties["sasl.username"] = options.sasl_username;
  properties["sasl.password"] = *password;
  return properties;
}

// librdkafka's defaults suit batch jobs. With these a dead broker or link is given up in seconds, not minutes.
KafkaProperties connection_of(const KafkaOptions& options) {
  const std::string patience = std::to_string(std::max(options.timeout_ms, kSecondMs));
  return {{"bootstrap.servers", options.brokers},
          {"client.id", fmt::format("precedent-{}", ::getpid())},
          {"log_level", "3"},
          {"allow.auto.create.topics", "false"},
          {"message.max.bytes", std::to_string(KafkaOptions::kMaxRecordBytes)},
          {"socket.nagle.disable", "true"},
          {"socket.timeout.ms", patience},
          {"socket.connection.setup.timeout.ms", patience},
          {"reconnect.backoff.ms", "50"},
          {"reconnect.backoff.max.ms", "500"},
          {"topic.metadata.refresh.interval.ms", "1000"},
          {"topic.metadata.refresh.fast.interval.ms", "50"},
          {"metadata.max.age.ms", "900000"}};
}

}  // namespace

struct KafkaClient::Callbacks {
  static void log(const rd_kafka_t* handle, int /*level*/, const char* /*part*/, const char* text) {
    auto& own = *static_cast<Callbacks*>(rd_kafka_opaque(handle));
    const std::lock_guard lock(own.mutex);
    own.trouble = text;
    own.trouble_ms = now_ms();
  }

  // Each is logged too, and with more detail.
  static void error(rd_kafka_t* /*handle*/, int /*error*/, const char* /*text*/, void* /*opaque*/) {}

  static void delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* opaque) {
    static_cast<Callbacks*>(opaque)->report(std::bit_cast<uint64_t>(message->_private), message->err);
  }

  DeliveryReport report;
  std::mutex mutex;
  std::string trouble;     // Guarded by `mutex`.
  int64_t trouble_ms = 0;  // Guarded by `mutex`.
};

KafkaClient::KafkaClient(const KafkaOptions& options, const KafkaProperties& more, DeliveryReport report)
    : timeout_ms_(static_cast<int>(options.timeout_ms)), callbacks_(std::make_shared<Callbacks>()) {
  const rd_kafka_type_t type = report ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER;
  callbacks_->report = std::move(report);
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> settings(rd_kafka_conf_new());
  std::array<char, 512> cause{};
  for (const KafkaProperties& properties : {connection_of(options), security_of(options), more}) {
    for (const auto& [name, value] : properties) {
      if (rd_kafka_conf_set(settings.get(), name.c_str(), value.c_str(), cause.data(), cause.size()) !=
          RD_KAFKA_CONF_OK)
        throw InputError(fmt::format("[kafka]: {}", cause.data()));
    }
  }
  rd_kafka_conf_set_opaque(settings.get(), callbacks_.get());
  rd_kafka_conf_set_log_cb(settings.get(), Callbacks::log);
  rd_kafka_conf_set_error_cb(settings.get(), Callbacks::error);
  if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(settings.get(), Callbacks::delivery);
  handle_ = rd_kafka_new(type, settings.get(), cause.data(), cause.size());
  if (handle_ == nullptr) throw InputError(fmt::format("[kafka]: {}", cause.data()));
  [[maybe_unused]] const rd_kafka_conf_t* handles_now = settings.release();
}

// librdkafka 2.0 can wait for ever for its own threads, as it does once a topic has been deleted under it. And leaving
// a group would wait for brokers that may be down.
KafkaClient::~KafkaClient() {
  std::packaged_task<void()> destroy(
      [handle = handle_, kept = callbacks_] { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); });
  const std::future<void> destroyed = destroy.get_future();
  std::thread thread(std::move(destroy));
  destroyed.wait_for(std::chrono::seconds(1)) == std::future_status::ready ? thread.join() : thread.detach();
}

std::string KafkaClient::trouble() const {
  const std::lock_guard lock(callbacks_->mutex);
  if (now_ms() - callbacks_->trouble_ms >= kMinuteMs) return "";
  constexpr int kFirstWithSoundScram = 0x020601ff;
  if (rd_kafka_version() >= kFirstWithSoundScram || callbacks_->trouble.find("SCRAM") == std::string::npos)
    return callbacks_->trouble;
  return fmt::format("{}. Kafka 4 refuses SCRAM from any librdkafka before 2.6.1, and this is {}", callbacks_->trouble,
                     rd_kafka_version_str());
}

void KafkaClient::check(rd_kafka_resp_err_t error, std::string_view doing) const {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  const std::string detail = trouble();
  throw KafkaError(
      fmt::format("cannot {}: {}{}{}", doing, rd_kafka_err2str(error), detail.empty() ? "" : ". ", detail));
}

}  // namespace precedent
