#pragma once

#include <cstdint>

#include "engine/calibrate/history.hpp"

namespace precedent {

// What calibration takes a charge to be.
enum class Truth : uint8_t {
  kGenuine,  // Labelled so, or let through and never reported.
  kFraud,
  kUnknown,  // Declined, so that nobody had a loss to report.
};

Truth truth_of(const Record& record);

// The time up to which a history's fraud has been reported, and at most `until_ms`. Later charges without a label may
// be frauds that are yet to get one.
int64_t labels_complete_until(const History& history, int64_t until_ms);

}  // namespace precedent
