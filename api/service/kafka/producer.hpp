#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/service/kafka/client.hpp"

namespace precedent {

// Writes each record once and in order, and counts it as delivered once every in-sync replica has it. One thread at a
// time calls it.
class Producer {
 public:
  // For a caller that waits in `flush`.
  explicit Producer(KafkaOptions options);
  // For one that must not. `wake` is called on librdkafka's threads when `poll` has something for `report`.
  Producer(KafkaOptions options, DeliveryReport report, std::function<void()> wake);
  ~Producer();
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  const KafkaClient& client() const { return *client_; }

  // Without a partition, the key chooses one. It never waits. A record that it refuses at once is not reported later.
  rd_kafka_resp_err_t send(const std::string& topic, std::optional<size_t> partition, std::string_view key,
                           std::string_view bytes, uint64_t tag = 0);
  void poll();
  // Throws KafkaError unless all the records since the last call were delivered.
  void flush(std::string_view doing);

 private:
  void connect();
  void set_waking(bool wakes);
  void give_up_records();

  KafkaOptions options_;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  DeliveryReport report_;
  std::function<void()> wake_;
  std::unique_ptr<KafkaClient> client_;
};

}  // namespace precedent
