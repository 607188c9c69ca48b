#pragma once

#include <cstdint>
#include <string_view>

#include "api/fields/json.hpp"

namespace precedent {

enum class Level : uint8_t { kInfo, kWarning, kError };

// Writes one line of JSON to standard error. Any thread may call it. No caller passes a card, or a request's URL.
void log_event(Level level, std::string_view event, const Json& fields);

}  // namespace precedent
