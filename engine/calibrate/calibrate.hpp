#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/calibrate/history.hpp"
#include "engine/calibrate/samples.hpp"
#include "engine/calibrate/training.hpp"

namespace precedent {

struct Budgets {
  double review = 0.01;  // Shares of genuine charges.
  double decline = 0.001;
  double fraud_share = 0.01;  // The most fraud that unlabelled history is taken to hold.

  // Genuine charges that it takes to measure a budget: enough to expect ten false alarms.
  static size_t charges_needed(double budget);
};

struct CalibrationPlan {
  std::optional<int64_t> from_ms;  // By default, once cards have had time to build a past.
  std::optional<int64_t> until_ms;
  Budgets budgets;
  bool with_rival = false;

  Period period_in(const History& history) const;
};

// Where one kind of charge fell. Both lists are ascending.
struct Spread {
  std::vector<float> scores;
  std::vector<float> similarities;

  double share_above(double score) const;
};

struct Calibration {
  static constexpr size_t kFraudsToTrain = 100;
  static constexpr size_t kChargesToFit = 200;

  Model model;
  Period period;
  size_t charges = 0;
  size_t frauds = 0;

  // Charges that the trees were not trained on. Without fraud labels the suspects are impostors.
  size_t measured_genuine = 0;
  Spread genuine;
  Spread suspects;
  bool has_gap = false;

  // Trees on aggregates alone, trained on the whole period.
  std::optional<Trees> rival;
};

// The mean embedding of each text column that is centred, over the charges before `until_ms`.
std::map<std::string, std::vector<float>> text_means(const History& history, const EncoderSpec& spec, int64_t until_ms);

// Throws InputError if the period has no genuine charges.
Calibration calibrate(const Backtest& backtest, const Settings& settings, const CalibrationPlan& plan);

}  // namespace precedent
