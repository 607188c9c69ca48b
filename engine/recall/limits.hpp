#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/base/units.hpp"

namespace precedent {

// The settings that delete data, as a configuration gives them.
struct WantedLimits {
  std::optional<int64_t> retention_ms{};
  std::optional<size_t> max_charges{};
};

// The same as a store remembers them, so that a run without its configuration deletes no more than one with it.
struct Limits {
  static constexpr int64_t kDefaultRetentionMs = 550 * kDayMs;
  static constexpr int64_t kExpiryStepMs = 7 * kDayMs;
  static constexpr size_t kDefaultMaxCharges = 16'000;

  int64_t retention_ms = 0;  // Zero in a store that has never been used.
  size_t max_charges = 0;
  // In a store from before format 3, the limits are only lower bounds, inferred from its contents.
  bool retention_is_estimate = false;
  bool max_charges_is_estimate = false;

  // These limits, raised to the wanted ones. Throws InputError if that would lower one.
  Limits raised_to(const WantedLimits& wanted) const;

  // While the retention is only an estimate, nothing expires, until a configuration gives the real one.
  int64_t kept_ms() const { return retention_is_estimate ? 400L * 365 * kDayMs : retention_ms; }

  // Charges before this have expired. It moves a week at a time, so that a graph is rebuilt for expiry at most that
  // often.
  int64_t horizon_ms(int64_t newest_ms) const {
    return floor_div(newest_ms - kept_ms(), kExpiryStepMs) * kExpiryStepMs;
  }

  bool operator==(const Limits&) const = default;
};

}  // namespace precedent
