#pragma once

#include <string>

#include "api/service/commands/command.hpp"
#include "api/service/http/loop.hpp"
#include "api/service/kafka/options.hpp"

namespace precedent {

// What the parts of a node share. All of it outlives them, and any thread may use it.
struct Node {
  const Config& config;
  const KafkaOptions& options;
  const std::string& hashing_key;
  const Effects& effects;
  Loop& loop;
};

}  // namespace precedent
