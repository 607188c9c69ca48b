#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/base/function_ref.hpp"

namespace precedent {

// Maps a value to its surprise: -ln of the share of calibration charges that were at least as high. It is linear
// between knots, and goes on rising past the last one, so that the most extreme charges do not tie.
struct Curve {
  std::vector<float> values;     // Strictly ascending.
  std::vector<float> surprises;  // Ascending.
  float tail_slope = 1;

  bool is_valid() const;
  double operator()(double value) const;
};

struct CurveFit {
  // The top of the sample is too thin, or too full of fraud, to believe. The curve follows the sample down to this
  // share of it, and continues as it was heading.
  double measured_share = 0.03;

  // The steepest tail allowed. Near-identical values would otherwise make any difference look astonishing.
  double max_slope = 1e9;
  // Whether the tail goes on bending as the sample does, or runs straight. Where a population's amounts thin out ever
  // faster, a large one is astonishing; where they have a long tail, it is not.
  bool bends = false;
};

// `sorted` is ascending and not empty.
Curve fit_curve(std::span<const float> sorted, const CurveFit& fit);

// The curve that gives the value of each rank in a sample the surprise that `surprise_at(rank)` says. Ranks count
// upwards, and surprises must not fall.
Curve fit_curve_by_rank(std::span<const float> sorted, FunctionRef<double(size_t)> surprise_at, float tail_slope);

// The curve of the genuine charges in a sample of which up to `fraud_share` is fraud, mostly near the top.
Curve fit_curve_despite(std::span<const float> sorted, double fraud_share, double max_slope);

}  // namespace precedent
