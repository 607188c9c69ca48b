#pragma once

#include <string>
#include <string_view>

#include "api/service/kafka/topics.hpp"

namespace precedent {

// As `find_or_create_topic`, for the log.
TopicShape find_or_create_log(const KafkaClient& client, const KafkaOptions& options, size_t partition = 0);

// Gives each partition that is empty the first record of partition 0, which is `record` if that is empty too. Nodes may
// race to do so, and all end with the same. `client` is a consumer. Throws KafkaError.
void start_log(const KafkaClient& client, const KafkaOptions& options, std::string_view record);

}  // namespace precedent
