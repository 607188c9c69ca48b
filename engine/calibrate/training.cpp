#include "engine/calibrate/training.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace precedent {
namespace {

bool is_input(Signal signal, Inputs inputs) {
  if (inputs == Inputs::kAggregates) return info(signal).aggregate;
  // These two depend on earlier scores, which the trees will change. The model applies them after the trees.
  return signal != Signal::kRepeatedScore && signal != Signal::kDismissed;
}

}  // namespace

Booster train_on_signals(const TrainingSet& set, Inputs inputs, std::bitset<kSignalCount> withheld) {
  constexpr int kRounds = 160;
  constexpr size_t kMostOrdinary = 80'000;
  constexpr size_t kHardOneIn = 10;
  Matrix matrix{kSignalCount};
  std::vector<float> targets;
  std::vector<float> weights;
  const auto add = [&](const Sample& sample, float target, float weight) {
    for (size_t i = 0; i < kSignalCount; ++i) {
      matrix.cells.push_back(is_input(static_cast<Signal>(i), inputs) && !withheld[i] ? sample.signals.values[i]
                                                                                      : kMissing);
    }
    targets.push_back(target);
    weights.push_back(weight);
  };
  // Ordinary charges teach little each, so they are thinned and weighted. The most suspicious tenth is kept whole.
  std::vector<float> suspicions;
  for (const Sample& sample : set.genuine) suspicions.push_back(sample.signals[Signal::kSuspicion]);
  const auto hard_from = suspicions.begin() + static_cast<ptrdiff_t>(suspicions.size() / kHardOneIn);
  std::ranges::nth_element(suspicions, hard_from, std::greater<>());
  const size_t stride = set.genuine.size() / kMostOrdinary + 1;
  size_t ordinary = 0;
  for (const Sample& sample : set.genuine) {
    if (sample.signals[Signal::kSuspicion] > *hard_from) {
      add(sample, 0, set.genuine_weight);
    } else if (ordinary++ % stride == 0) {
      add(sample, 0, set.genuine_weight * static_cast<float>(stride));
    }
  }
  for (const Sample& sample : set.early_genuine) add(sample, 0, 1);
  for (const Sample& sample : set.frauds) add(sample, 1, 1);
  for (const Sample& sample : set.early_frauds) add(sample, 1, 1);

  std::vector<int> directions;
  for (size_t i = 0; i < kSignalCount; ++i) {
    directions.push_back(inputs == Inputs::kAllSignals ? info(static_cast<Signal>(i)).direction : 0);
  }
  return {matrix,
          targets,
          weights,
          {{"objective", "binary:logistic"},
           {"base_score", "0.01"},
           {"max_depth", "4"},
           {"eta", "0.09"},
           {"max_delta_step", "2"},
           {"min_child_weight", "1"},
           {"lambda", "2"},
           {"colsample_bynode", "0.5"},
           {"monotone_constraints", fmt::format("({})", fmt::join(directions, ","))}},
          kRounds};
}

Fusion train_fusion(const TrainingSet& set) {
  constexpr size_t kEnoughExamples = 30;
  constexpr size_t kFewFraudsOneIn = 20;
  std::bitset<kSignalCount> never_missing;
  std::bitset<kSignalCount> withheld;
  for (size_t i = 0; i < kSignalCount; ++i) {
    const auto missing_in = [&](std::span<const Sample> samples) {
      return static_cast<size_t>(
          std::ranges::count_if(samples, [&](const Sample& sample) { return std::isnan(sample.signals.values[i]); }));
    };
    never_missing[i] = missing_in(set.genuine) + missing_in(set.early_genuine) < kEnoughExamples;
    // If only frauds lack a signal, the trees would decline the first genuine charge that lacks it.
    withheld[i] = never_missing[i] && missing_in(set.frauds) * kFewFraudsOneIn > set.frauds.size();
  }
  Fusion fusion{train_on_signals(set, Inputs::kAllSignals, withheld).trees(), {}};
  const auto on_new_cards = [](std::span<const Sample> samples) {
    return static_cast<size_t>(std::ranges::count_if(samples, is_on_new_card, &Sample::signals));
  };
  fusion.knows_new_cards = on_new_cards(set.genuine) + on_new_cards(set.early_genuine) >= kEnoughExamples;
  for (size_t i = 0; i < kSignalCount; ++i) {
    const auto reads_it = [&](const Trees::Node& node) {
      return node.left != 0 && node.signal == static_cast<Signal>(i);
    };
    if (never_missing[i] && std::ranges::any_of(fusion.trees.shape().nodes, reads_it))
      fusion.required.push_back(static_cast<Signal>(i));
  }
  return fusion;
}

}  // namespace precedent
