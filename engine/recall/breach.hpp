#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace precedent {

// A merchant and a period, whose customers were defrauded afterwards. It names no card.
struct Breach {
  uint64_t merchant = 0;  // Its tag.
  int64_t from_day = 0;
  int64_t until_day = 0;
  uint32_t cards = 0;
  uint32_t victims = 0;
  float expected = 0;  // Victims, by chance.
  float evidence = 0;  // A log-likelihood ratio.

  bool operator==(const Breach&) const = default;
};

// All merchants' visits on one day, and those of them whose cards were defrauded afterwards.
struct Visits {
  uint64_t all = 0;
  uint64_t before_fraud = 0;

  bool operator==(const Visits&) const = default;
};
using VisitsByDay = std::map<int64_t, Visits>;

// What the labels so far suggest.
struct SuspectedBreaches {
  VisitsByDay visits;
  std::vector<Breach> likeliest;  // At most one for a merchant.

  bool operator==(const SuspectedBreaches&) const = default;
};

}  // namespace precedent
