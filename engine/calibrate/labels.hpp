#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/calibrate/history.hpp"

namespace precedent {

// What calibration takes a charge to be.
enum class Truth : uint8_t {
  kGenuine,  // Labelled so, or let through and never reported.
  kFraud,
  kUnknown,  // Declined, so that nobody had a loss to report.
};

Truth truth_of(const Record& record);

// The part of a history whose fraud has been reported. Outside it, an unlabelled charge may still be fraud.
struct LabelledPeriod {
  int64_t until_ms = kDistantFutureMs;
  std::vector<Period> gaps{};              // Earlier stretches that have no labels at all.
  std::map<int64_t, double> unreported{};  // By day near its end: the share of fraud that may have no label yet.

  bool is_in_gap(int64_t time_ms) const;
};

// It ends at `until_ms` at the latest.
LabelledPeriod find_labelled_period(const Backtest& backtest, const Settings& settings, int64_t until_ms);

}  // namespace precedent
