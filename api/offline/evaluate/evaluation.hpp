#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/input/config/config.hpp"
#include "api/input/files/timeline.hpp"
#include "api/offline/evaluate/metrics.hpp"

namespace precedent {

struct EvaluationPlan {
  std::optional<int64_t> from_ms;
  std::optional<int64_t> until_ms;  // The end of calibration. The test starts one label delay later.
  std::optional<int64_t> test_until_ms;
  bool live_labels = false;  // Whether the test period's own labels arrive during it.
  bool drop_known_cards = false;
  bool ablation = true;

  // The columns that the timeline keeps: the user's scores and then, if these are set, the kind and the incident.
  std::vector<std::string> score_columns;
  bool has_kinds = false;
  bool has_incidents = false;

  size_t threads = 1;
  std::function<void(const std::string&)> on_step = [](const std::string&) {};
};

struct Detector {
  std::string name;
  Ranking ranking;
  std::optional<Thresholds> thresholds{};  // Set for Precedent's own scores.

  // Average precision with a group of signals muted and the model calibrated again.
  std::map<std::string, double> without{};
};

struct Evaluation {
  Evaluation() = default;
  Evaluation(Evaluation&&) = default;  // The rankings point into `trials`, so it cannot be copied.

  Period calibration;
  Period test;
  int64_t label_delay_ms = 0;
  std::vector<Trial> trials;
  std::vector<std::string> kinds;  // For each trial, if the plan has them.
  std::vector<std::string> incidents;
  std::vector<Detector> detectors;  // Precedent's first.
  std::vector<std::string> notes;
};

// Calibrates on the earlier charges and ranks the later ones. Throws InputError if those lack fraud or genuine ones.
Evaluation evaluate(const Timeline& timeline, const Config& config, const EvaluationPlan& plan);

// A backtest whose engines keep nothing.
Backtest backtest_of(const History& history, const Config& config, size_t threads);

}  // namespace precedent
