#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>

#include "engine/base/units.hpp"

namespace precedent {

// Counts times by day, to tell where the bulk of them lies.
class DailyCounts {
 public:
  void add(int64_t time_ms);

  size_t total() const { return total_; }
  size_t before(int64_t day_start_ms) const;
  int64_t latest_ms() const { return days_.empty() ? kDistantPastMs : days_.rbegin()->second.last_ms; }

  // The first and last times, without the few strays that lie apart from the rest or on a day that is nearly empty.
  std::pair<int64_t, int64_t> bulk() const;

 private:
  struct Day {
    size_t count = 0;
    int64_t first_ms = kDistantFutureMs;
    int64_t last_ms = kDistantPastMs;
  };

  std::map<int64_t, Day> days_;
  size_t total_ = 0;
};

}  // namespace precedent
