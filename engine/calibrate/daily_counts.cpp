#include "engine/calibrate/daily_counts.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace precedent {
namespace {

template <class T>
T upper_quantile(std::vector<T> values, double share) {
  const auto at = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace

void DailyCounts::add(int64_t time_ms) {
  Day& day = days_.try_emplace(days_.end(), floor_div(time_ms, kDayMs))->second;
  day = {day.count + 1, std::min(day.first_ms, time_ms), std::max(day.last_ms, time_ms)};
  ++total_;
}

size_t DailyCounts::before(int64_t day_start_ms) const {
  size_t count = 0;
  for (const auto& [number, day] : days_) count += day.last_ms < day_start_ms ? day.count : 0;
  return count;
}

std::pair<int64_t, int64_t> DailyCounts::bulk() const {
  constexpr size_t kChargesPerStray = 100;
  constexpr size_t kThinDayOneIn = 20;
  if (days_.empty()) return {kDistantFutureMs, kDistantPastMs};
  std::vector<int64_t> gaps{1};
  std::vector<size_t> counts;
  for (auto day = days_.begin(); day != days_.end(); ++day) {
    if (day != days_.begin()) gaps.push_back(day->first - std::prev(day)->first);
    counts.push_back(day->second.count);
  }
  const int64_t usual_gap = upper_quantile(gaps, 0.75);
  const size_t usual_count = upper_quantile(counts, 0.5);
  const auto skip_strays = [&](auto day, const auto& end) {
    auto bulk = day;
    size_t seen = 0;
    for (auto next = std::next(day); next != end && (seen += day->second.count) <= total_ / kChargesPerStray;
         day = next++) {
      const bool is_thin = day == bulk && day->second.count * kThinDayOneIn <= usual_count;
      if (is_thin || std::abs(next->first - day->first) > 3 * usual_gap) bulk = next;
    }
    return bulk->second;
  };
  return {skip_strays(days_.begin(), days_.end()).first_ms, skip_strays(days_.rbegin(), days_.rend()).last_ms};
}

}  // namespace precedent
