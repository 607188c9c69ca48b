#pragma once

#include <cstdint>
#include <string_view>

#include "api/input/fields/json.hpp"

namespace precedent {

enum class Level : uint8_t { kInfo, kWarning, kError };

// While this exists, a thread of its own writes the log, so that nothing waits for whoever reads it. If that falls too
// far behind, the oldest lines are dropped. Declare it before any thread that logs.
class Logging {
 public:
  Logging();
  // Gives what is left a second to be written.
  ~Logging();
  Logging(const Logging&) = delete;
  Logging& operator=(const Logging&) = delete;
};

uint64_t dropped_log_lines();

// Writes one line of JSON to standard error. Any thread may call it. No caller passes a card, or a request's URL.
void log_event(Level level, std::string_view event, const Json& fields);

}  // namespace precedent
