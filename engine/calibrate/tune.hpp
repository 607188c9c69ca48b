#pragma once

#include "engine/calibrate/calibrate.hpp"

namespace precedent {

// How well similarity tells genuine charges from fraud or, without labels, from impostors.
struct Separation {
  double ordered = 0.5;  // The share of pairs in which the genuine charge is the more similar.
  double width = 0;      // The distance between the means, in standard deviations. It breaks ties in `ordered`.

  double merit() const { return ordered + 0.001 * std::min(width, 50.0); }
};

struct Tuning {
  Settings settings;  // The original ones, unless the tuned ones also did better in the check.
  bool against_fraud = false;
  size_t tried = 0;
  int64_t check_from_ms = 0;
  Separation searched_before, searched_after;
  Separation checked_before, checked_after;

  bool passed_check() const { return checked_after.merit() > checked_before.merit(); }
};

// Searches the weights, bucket edges, bandwidths, neighbours and sharpness on the first two thirds of the period, and
// checks the result on the last third. Throws InputError if either part lacks charges of both kinds.
Tuning tune(const Backtest& backtest, const Settings& settings, const CalibrationPlan& plan);

}  // namespace precedent
