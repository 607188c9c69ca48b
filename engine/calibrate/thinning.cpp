#include "engine/calibrate/thinning.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace precedent {
namespace {

constexpr int64_t kSlowestDays = 75;  // A slower fall could be a real drop in fraud.
constexpr double kStrayShare = 0.02;  // A few reports come very quickly.
constexpr double kSurestAlarm = 0.97;
// One attack reaches several cards and days, so their counts vary about four times as much as independent ones.
constexpr double kDispersion = 4;

// Days that each have the same share of their fraud reported.
struct Stretch {
  ReportedDay sum;
  double reported = 1;
};

ReportedDay plus(const ReportedDay& a, const ReportedDay& b, double sign = 1) {
  return {0, a.exposure + sign * b.exposure, a.defrauded + sign * b.defrauded, a.alarms + sign * b.alarms,
          a.confirmed + sign * b.confirmed};
}

double log_likelihood(std::span<const Stretch> stretches, const ReportedDay& all) {
  double exposure = 0;
  double alarms = 0;
  for (const auto& [sum, reported] : stretches) {
    exposure += sum.exposure * reported;
    alarms += sum.alarms * reported;
  }
  const double precision = all.confirmed > 0 ? std::min(kSurestAlarm, all.confirmed / alarms) : 0;
  double total = 0;
  for (const auto& [sum, reported] : stretches) {
    total += sum.defrauded * std::log(reported / exposure) / kDispersion;
    if (precision == 0 || sum.alarms == 0) continue;
    total += sum.confirmed * std::log(precision * reported) +
             (sum.alarms - sum.confirmed) * std::log1p(-precision * reported);
  }
  return total;
}

// The reported share of fraud falls linearly from day `start`, to almost nothing `length` days later.
struct Ramp {
  int64_t start = 0;
  int64_t length = 0;
  double evidence = 0;

  double reported_on(int64_t day) const {
    return std::max(kStrayShare, (static_cast<double>(start + length - day) - 0.5) / static_cast<double>(length));
  }
};

std::vector<Ramp> possible_ramps(std::span<const ReportedDay> days) {
  std::vector<ReportedDay> before(1);
  for (const ReportedDay& day : days) before.push_back(plus(before.back(), day));
  const ReportedDay& all = before.back();
  std::vector<Stretch> stretches{{all}};
  const double unthinned = log_likelihood(stretches, all);
  std::vector<Ramp> ramps;
  for (size_t first = 0; first < days.size(); ++first) {
    if (!days[first].may_start) continue;
    const int64_t start = days[first].number;
    for (size_t last = first; last < days.size() && days[last].number < start + kSlowestDays; ++last) {
      Ramp& ramp = ramps.emplace_back(Ramp{start, days[last].number + 1 - start});
      stretches = {{before[first]}, {plus(all, before[last + 1], -1), kStrayShare}};
      for (const ReportedDay& day : days.subspan(first, last + 1 - first))
        stretches.push_back({day, ramp.reported_on(day.number)});
      ramp.evidence = log_likelihood(stretches, all) - unthinned;
    }
  }
  return ramps;
}

}  // namespace

Thinning likeliest_thinning(std::span<const ReportedDay> days) {
  constexpr double kNegligible = 8;  // Below the best log-likelihood.
  const std::vector<Ramp> ramps = possible_ramps(days);
  if (ramps.empty()) return {};
  const Ramp& best = *std::ranges::max_element(ramps, {}, &Ramp::evidence);
  Thinning found{best.evidence, (best.start + (best.length + 9) / 10) * kDayMs};
  double total = 0;
  for (const Ramp& ramp : ramps) {
    if (ramp.evidence < best.evidence - kNegligible) continue;
    const double weight = std::exp(ramp.evidence - best.evidence);
    total += weight;
    for (int64_t day = ramp.start; day * kDayMs < found.from_ms; ++day)
      found.unreported[day] += weight * (1 - ramp.reported_on(day));
  }
  for (auto& [day, share] : found.unreported) share /= total;
  return found;
}

}  // namespace precedent
