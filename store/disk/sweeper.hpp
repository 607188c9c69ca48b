#pragma once

#include <cstdint>
#include <string_view>

#include "store/disk/database.hpp"

namespace precedent {

// Deletes what has expired from keys whose values start with their time of expiry, and returns how many. It looks at
// up to `most`, from where the last sweep of the prefix stopped. That place is stored, so a restart changes nothing.
size_t sweep_expired(Database& database, std::string_view prefix, size_t most, int64_t now_ms);

}  // namespace precedent
