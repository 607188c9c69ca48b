#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "engine/base/units.hpp"

// Where reports take weeks and bear no times, the share of fraud that has a label falls steadily to nothing.
namespace precedent {

// One day of a history. Frauds and alarms are counted in cards.
struct ReportedDay {
  int64_t number = 0;
  double exposure = 0;  // Its fraud is expected to be in proportion to this.
  double defrauded = 0;
  double alarms = 0;     // Cards with an extreme label-free score.
  double confirmed = 0;  // Alarms that were reported as fraud, or declined.
  bool may_start = false;
};

struct Thinning {
  double evidence = 0;                 // A log-likelihood ratio, against no thinning.
  int64_t from_ms = kDistantFutureMs;  // Before it, nine frauds in ten have been reported.
  // That date is uncertain. This is the share of fraud that is expected to lack a label, by earlier day.
  std::map<int64_t, double> unreported{};
};

// Finds when labels began to thin out, from the fall in reported fraud. Unconfirmed alarms tell that from a real lull.
Thinning likeliest_thinning(std::span<const ReportedDay> days);

}  // namespace precedent
