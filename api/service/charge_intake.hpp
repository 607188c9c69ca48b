#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "api/service/kafka/client.hpp"
#include "api/service/service.hpp"

namespace precedent {

// Scores the charges in a topic, each a request's JSON. A cluster's nodes share its partitions as one consumer group,
// whose offsets move only once the log has the charges. One that is read twice is a retry. Only the loop's thread calls
// it.
class ChargeIntake {
 public:
  explicit ChargeIntake(Service& service);

 private:
  struct Place {
    int32_t partition;
    int64_t offset;
  };

  void read_some();
  void admit(const rd_kafka_message_t& message);
  void submit();
  void take_result(const Work& work, size_t count);
  void finish();
  void refuse(Place place, const std::string& cause);

  Service& service_;
  const std::string& topic_;
  KafkaClient client_;
  bool is_subscribed_ = false;
  bool has_seen_number_ = false;
  rd_kafka_resp_err_t last_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;

  // The batch under way.
  Command command_;
  size_t learned_ = 0;                  // Of its events.
  bool is_too_large_ = false;           // For one record of the log, so they go one at a time.
  std::vector<Place> places_;           // For each event.
  std::map<int32_t, int64_t> offsets_;  // Where each partition goes on after it.
};

}  // namespace precedent
