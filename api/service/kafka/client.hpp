#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <librdkafka/rdkafka.h>

#include "api/service/kafka/options.hpp"

namespace precedent {

// The brokers could not do something. It may work later.
class KafkaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Owns one of librdkafka's objects.
template <auto Destroy>
struct DestroyWith {
  template <class T>
  void operator()(T* object) const {
    Destroy(object);
  }
};
template <class T, auto Destroy>
using Owned = std::unique_ptr<T, DestroyWith<Destroy>>;

using KafkaMessage = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;
using Partitions = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using KafkaProperties = std::map<std::string, std::string>;

inline std::string_view payload_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.payload), message.len};
}

// Hears what became of each record. One that failed may be in the topic even so.
using DeliveryReport = std::function<void(uint64_t tag, rd_kafka_resp_err_t)>;

// A connection to the brokers, which librdkafka keeps up on threads of its own. One thread at a time calls it.
class KafkaClient {
 public:
  // It is a producer if it has `report`, which the thread that polls it calls. Throws InputError for settings that
  // librdkafka cannot use.
  KafkaClient(const KafkaOptions& options, const KafkaProperties& more, DeliveryReport report = {});
  ~KafkaClient();
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;

  rd_kafka_t* get() const { return handle_; }
  int timeout_ms() const { return timeout_ms_; }

  // librdkafka's latest complaint, if it is recent.
  std::string trouble() const;
  // Throws KafkaError, which has that too, unless there is no error.
  void check(rd_kafka_resp_err_t error, std::string_view doing) const;

 private:
  struct Callbacks;

  int timeout_ms_;
  std::shared_ptr<Callbacks> callbacks_;
  rd_kafka_t* handle_ = nullptr;
};

}  // namespace precedent
