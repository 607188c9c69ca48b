#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "engine/calibrate/samples.hpp"
#include "engine/score/model.hpp"

namespace precedent {

struct Budgets {
  double review = 0.01;  // Shares of genuine charges.
  double decline = 0.001;
  double fraud_share = 0.01;  // The most fraud that unlabelled history is taken to hold.

  // Genuine charges that it takes to measure a budget: enough to expect ten false alarms.
  static size_t charges_needed(double budget);
};

// The scores and similarities of one class of charges. Both lists are ascending.
struct ScoreDistribution {
  std::vector<float> scores;
  std::vector<float> similarities;

  double share_above(double score) const;
};

// Charges that a model was not trained on, as a backtest scored them.
struct Holdout {
  std::span<const Sample> genuine;
  size_t genuine_stride = 1;          // How many charges each stands for.
  std::span<const Sample> suspects;   // Frauds or, without labels, impostors.
  std::span<const Sample> unknown{};  // Declined at the time, and never labelled.
  size_t unknown_stride = 1;
  std::span<const Sample> early{};         // Genuine, on new cards and from an empty store.
  float highest_suspicion = 0;             // Of any genuine charge that any backtest saw.
  bool scored_by_model = false;            // If false, `repeated_score` is on another model's scale.
  std::map<int64_t, double> unreported{};  // As in LabelledPeriod.
  bool hides_fraud = false;                // Most fraud in `genuine` has no label.
};

struct Measurement {
  size_t measured_genuine = 0;
  size_t presumed_genuine = 0;  // How many of Holdout::unknown were counted as genuine.
  ScoreDistribution genuine;
  ScoreDistribution suspects;
  bool has_gap = false;
};

// Fits the scale of the model's trees, if it has any, and sets its thresholds.
Measurement set_thresholds(Model& model, const Holdout& holdout, const Budgets& budgets);

}  // namespace precedent
