#pragma once

#include <compare>
#include <cstdint>

namespace precedent {

// A charge's place in time order.
struct Stamp {
  int64_t time_ms = 0;
  uint64_t sequence = 0;

  auto operator<=>(const Stamp&) const = default;
};

}  // namespace precedent
