#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace precedent {

inline constexpr int64_t kSecondMs = 1000;
inline constexpr int64_t kMinuteMs = 60 * kSecondMs;
inline constexpr int64_t kHourMs = 60 * kMinuteMs;
inline constexpr int64_t kDayMs = 24 * kHourMs;

// Before and after any time that is accepted, yet far enough from the ends that differences cannot overflow.
inline constexpr int64_t kDistantPastMs = std::numeric_limits<int64_t>::min() / 4;
inline constexpr int64_t kDistantFutureMs = std::numeric_limits<int64_t>::max() / 4;

// The arrival time of a follow-up that never arrives. Unlike kDistantFutureMs, it is small enough to store.
inline constexpr int64_t kNeverMs = int64_t{1} << 49;

inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

constexpr double in_days(int64_t span_ms) { return static_cast<double>(span_ms) / kDayMs; }

// In double precision, because C libraries round the single-precision ones differently.
inline float log_of(double value) { return static_cast<float>(std::log(value)); }
inline float log1p_of(double value) { return static_cast<float>(std::log1p(value)); }

// Division that rounds down, so that times before 1970 fall in the right day.
constexpr int64_t floor_div(int64_t value, int64_t step) { return value / step - (value % step < 0 ? 1 : 0); }
constexpr int64_t floor_mod(int64_t value, int64_t step) { return value - floor_div(value, step) * step; }

}  // namespace precedent
