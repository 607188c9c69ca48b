#include "engine/score/curve.hpp"

#include <algorithm>
#include <cmath>

namespace precedent {

namespace {

// The bend is a generalised Pareto shape, from how the gaps between three evenly surprising quantiles grow or shrink.
void bend_tail(Curve& curve, std::span<const float> sorted) {
  constexpr double kMostBend = 0.5;
  constexpr double kMostSurprise = 40;
  const auto at = [&](double nats) -> double {
    return sorted[static_cast<size_t>((1 - std::exp(-nats)) * static_cast<double>(sorted.size()))];
  };
  const double shape = std::clamp(std::log((at(3.5) - at(2.5)) / (at(2.5) - at(1.5))), -kMostBend, kMostBend);
  if (!(at(1.5) < at(2.5) && at(2.5) < at(3.5)) || shape == 0) return;
  const double from = curve.values.back();
  const double base = curve.surprises.back();
  const double slope = curve.tail_slope;
  for (const double straight : {1, 2, 3, 5, 8, 12, 18, 30, 50, 100}) {
    const auto value = static_cast<float>(from + straight / slope);
    if (value <= curve.values.back() || curve.surprises.back() >= kMostSurprise) break;
    curve.values.push_back(value);
    curve.surprises.push_back(static_cast<float>(
        base + (shape > 0 ? std::log1p(shape * straight) / shape : straight - shape * straight * straight / 2)));
    curve.tail_slope = static_cast<float>(slope / (1 + std::abs(shape) * straight));
  }
}

}  // namespace

bool Curve::is_valid() const {
  const auto finite = [](float number) { return std::isfinite(number); };
  return !values.empty() && values.size() == surprises.size() && std::ranges::all_of(values, finite) &&
         std::ranges::all_of(surprises, finite) && std::ranges::is_sorted(surprises) && surprises.front() >= 0 &&
         std::ranges::adjacent_find(values, std::greater_equal<>()) == values.end() && finite(tail_slope) &&
         tail_slope > 0;
}

double Curve::operator()(double value) const {
  if (value >= values.back()) return surprises.back() + (value - values.back()) * tail_slope;
  // Counting beats a binary search on so few knots, because it never branches.
  const auto narrow = static_cast<float>(value);
  size_t above = 0;
  for (const float knot : values) above += static_cast<size_t>(knot <= narrow);
  if (above == 0) return surprises.front();
  above = std::min(above, values.size() - 1);
  if (above == 0) return surprises.front();
  const double part = (value - values[above - 1]) / (static_cast<double>(values[above]) - values[above - 1]);
  return surprises[above - 1] + std::max(part, 0.0) * (surprises[above] - surprises[above - 1]);
}

Curve fit_curve(std::span<const float> sorted, const CurveFit& fit) {
  constexpr double kKnotNats = 0.25;
  constexpr double kSlopeNats = 1.5;
  const auto total = static_cast<double>(sorted.size());
  Curve curve;
  const auto add_knot = [&](float value) {
    if (!curve.values.empty() && value <= curve.values.back()) return;
    const double share = static_cast<double>(sorted.end() - std::ranges::lower_bound(sorted, value)) / total;
    curve.values.push_back(value);
    curve.surprises.push_back(static_cast<float>(std::log(1 / share)));
  };
  add_knot(sorted.front());
  const auto knots = static_cast<int>(-std::log(fit.measured_share) / kKnotNats);
  for (int knot = 1; knot <= knots; ++knot) {
    const double share = std::exp(-knot * kKnotNats);
    add_knot(sorted[static_cast<size_t>((1 - share) * total)]);
  }
  // A value that nearly all charges share, such as a flag that is off, says nothing of the values above it.
  const auto next = std::ranges::upper_bound(sorted, curve.values.back());
  if (curve.surprises.back() < (knots - 1) * kKnotNats && next != sorted.end()) add_knot(*next);

  size_t from = curve.values.size() - 1;
  while (from > 0 && curve.surprises.back() - curve.surprises[from] < kSlopeNats) --from;
  const double rise = curve.surprises.back() - curve.surprises[from];
  const double run = static_cast<double>(curve.values.back()) - curve.values[from];
  curve.tail_slope = static_cast<float>(std::min(rise > 0 ? rise / run : 1, fit.max_slope));
  if (fit.bends) bend_tail(curve, sorted);
  return curve;
}

Curve fit_curve_by_rank(std::span<const float> sorted, FunctionRef<double(size_t)> surprise_at, float tail_slope) {
  constexpr double kKnotRatio = 0.75;
  Curve curve{{}, {}, tail_slope};
  for (size_t above = sorted.size(); above > 0; above = static_cast<size_t>(static_cast<double>(above) * kKnotRatio)) {
    const float value = sorted[sorted.size() - above];
    if (!curve.values.empty() && value <= curve.values.back()) continue;
    curve.values.push_back(value);
    curve.surprises.push_back(
        static_cast<float>(surprise_at(static_cast<size_t>(std::ranges::lower_bound(sorted, value) - sorted.begin()))));
  }
  return curve;
}

// The trend of the rest is carried into the top. But genuine charges have long tails too, so at least one in so many of
// the charges above any value is taken to be genuine.
Curve fit_curve_despite(std::span<const float> sorted, double fraud_share, double max_slope) {
  constexpr double kGenuineOneIn = 10;
  const auto total = static_cast<double>(sorted.size());
  const Curve trend =
      fit_curve(sorted, {.measured_share = std::max(3 * fraud_share, 30 / total), .max_slope = max_slope});
  const auto surprise_at = [&](size_t rank) {
    return std::min(trend(sorted[rank]), std::log(kGenuineOneIn * total / (total - static_cast<double>(rank))));
  };
  Curve curve = fit_curve_by_rank(sorted, surprise_at, trend.tail_slope);
  // Across a gap in the sample, the curve follows the trend for as long as it may.
  constexpr float kLeastRise = 0.1F;
  for (size_t i = curve.values.size(); i-- > 1;) {
    const float surprise = curve.surprises[i] - kLeastRise;
    const float value = trend.values.back() + (surprise - trend.surprises.back()) / trend.tail_slope;
    if (surprise <= curve.surprises[i - 1] || value <= std::max(curve.values[i - 1], trend.values.back()) ||
        value >= curve.values[i])
      continue;
    curve.values.insert(curve.values.begin() + static_cast<ptrdiff_t>(i), value);
    curve.surprises.insert(curve.surprises.begin() + static_cast<ptrdiff_t>(i), surprise);
  }
  return curve;
}

}  // namespace precedent
