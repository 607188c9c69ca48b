#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace precedent {

// The parts of a date and time in the order in which they were written, before any convention is applied.
struct WrittenTime {
  std::array<int, 3> date{};
  size_t first_digits = 0;
  size_t last_digits = 0;
  std::optional<size_t> month_at{};  // Where the month was a name.
  std::optional<int64_t> clock_ms{};
  std::optional<int16_t> offset_minutes{};
  bool is_utc = false;  // Z, UTC or -00:00, which by RFC 9557 give the instant and say nothing of the local hour.

  static std::optional<WrittenTime> read(std::string_view text);
};

}  // namespace precedent
