#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/calibrate/history.hpp"
#include "engine/calibrate/labels.hpp"
#include "engine/calibrate/samples.hpp"
#include "engine/calibrate/thresholds.hpp"
#include "engine/calibrate/training.hpp"

namespace precedent {

struct CalibrationPlan {
  std::optional<int64_t> from_ms;  // By default, once cards have had time to build a past.
  std::optional<int64_t> until_ms;
  Budgets budgets;
  bool with_aggregate_trees = false;
  bool declines_without_labels = false;
  // For other traffic: the formula stays as it is, and the trees read only what means the same at any issuer.
  bool portable = false;

  Period period_in(const History& history) const;
  // The same, without the end in which fraud has not all been reported yet. Absent if that is all of it.
  std::optional<Period> complete_period_in(const History& history, const LabelledPeriod& labelled) const;
};

// The inherited Measurement is taken on charges that the trees were not trained on.
struct Calibration : Measurement {
  static constexpr size_t kFraudsToTrain = 100;
  static constexpr size_t kChargesToFit = 200;
  static constexpr size_t kChargesToPlant = 20'000;
  static constexpr size_t kFraudsToNeedNoPlanting = 1000;

  Model model;
  Period period;
  size_t charges = 0;
  size_t frauds = 0;
  size_t planted = 0;        // Made-up charges that the trees were trained on.
  size_t unknown = 0;        // Declined and never labelled, and so fitted as neither.
  size_t in_gaps = 0;        // Left out, because their days have no labels at all.
  bool uses_labels = false;  // It has frauds, and its labels are complete.
  bool ends_early = false;   // Later charges were left out, because their labels are not complete.

  // Trees on aggregates alone, trained on the whole period.
  std::optional<Trees> aggregate_trees;
};

// The mean embedding of each text column that is centred, over the charges before `until_ms`.
std::map<std::string, std::vector<float>> text_means(const History& history, const EncoderSpec& spec, int64_t until_ms);

// Throws InputError if the period has no genuine charges.
Calibration calibrate(const Backtest& backtest, const Settings& settings, const CalibrationPlan& plan);

}  // namespace precedent
