#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/base/units.hpp"

namespace precedent {

// Plain figures behind the signals, kept to put reasons into words.
struct Facts {
  float usual_amount = kMissing;
  bool usual_is_own = false;  // If false, `usual_amount` is the population's mean.
  double charges_a_day = 0;
  double usual_batch = 0;  // Charges on a day that has any.
  float new_merchant_share = 1;
  bool new_merchant = false;

  int64_t burst_ms = 0;     // From the second-last charge to this one.
  int64_t previous_ms = 0;  // Since the last charge of a burst. Zero if there is none.
  int64_t attempts_ms = 0;  // The window that has too many attempts.
  size_t strangers = 0;     // New merchants in a row.
  size_t odd_charges = 0;

  double nearest_km = 0;
  double travelled_km = 0;  // Zero where only the countries are known.
  int64_t travelled_ms = 0;

  size_t similar_frauds = 0;
};

}  // namespace precedent
