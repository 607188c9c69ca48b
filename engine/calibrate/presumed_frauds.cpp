#include "engine/calibrate/presumed_frauds.hpp"

#include <algorithm>

#include "engine/signals/attempts.hpp"

namespace precedent {

namespace {

// Whether a charge has something that a thief would not: a value that is declared safe, or its card's own device.
bool is_vouched_for(const SignalList& list, const Signals& signals) {
  for (size_t column = 0; column < signals.cells.size(); ++column) {
    const AttributeSpec& spec = list.columns()[column];
    if (is_one_of(signals.cells[column], spec.safe) || (spec.personal && list.of(signals, column)[OfColumn::kUses] > 0))
      return true;
  }
  return false;
}

// Where its most suspicious charges are vouched for as often as any others, they are mostly genuine.
float trust_in_formula(const SignalList& list, std::span<const Sample> samples, float suspicious_from) {
  Spread all;
  Spread top;
  for (const Sample& sample : samples) {
    const double vouched = is_vouched_for(list, sample.signals) ? 1 : 0;
    all.add(vouched);
    if (sample.signals[Signal::kSuspicion] > suspicious_from) top.add(vouched);
  }
  return all.sum == 0 || top.count == 0 ? 1 : static_cast<float>(std::max(0.0, 1 - top.mean() / all.mean()));
}

}  // namespace

float presume_frauds(const SignalList& list, std::span<const Sample> unlabelled, double fraud_share,
                     std::vector<Example>& examples) {
  // In multiples of `fraud_share`.
  constexpr double kSureShare = 0.2;
  constexpr double kLaterShare = 0.5;  // Later evidence counts up to what this share of charges exceeds.
  constexpr double kTrustedShare = 0.7;
  constexpr double kPresumedShare = 0.9;
  constexpr double kSuspectedShare = 2;
  constexpr double kUnsureShare = 2.5;
  const auto top = [&](const std::vector<float>& sorted, double share) {
    return exceeded_by(sorted, share * fraud_share * static_cast<double>(unlabelled.size()));
  };
  const auto sorted_by = [&](Signal signal) {
    return sorted_values(unlabelled, [&](const Sample& sample) { return sample.signals[signal]; });
  };
  const float most_later = top(sorted_by(Signal::kEvidence), kLaterShare);
  const auto in_hindsight = [&](const Sample& sample) {
    return sample.signals[Signal::kSuspicion] + std::min(sample.later_evidence, most_later) / 2;
  };
  const std::vector<float> at_the_time = sorted_by(Signal::kSuspicion);
  const std::vector<float> sorted = sorted_values(unlabelled, in_hindsight);
  const float suspected_from = top(at_the_time, kSuspectedShare);
  const float unsure_from = top(sorted, kUnsureShare);
  const float presumed_from = top(sorted, kPresumedShare);
  const float surest_from = top(sorted, kSureShare);
  const float trust = trust_in_formula(list, unlabelled, top(at_the_time, kTrustedShare));

  constexpr float kSurestWeight = 3;
  for (size_t i = 0; i < examples.size(); ++i) {
    Example& example = examples[i];
    const Sample& sample = *example.sample;
    const float suspicion = in_hindsight(sample);
    if ((suspicion <= unsure_from && sample.signals[Signal::kSuspicion] <= suspected_from) || sample.has_label ||
        is_vouched_for(list, sample.signals))
      continue;
    // The formula knows too little of a card's first charges to call one fraud.
    example.is_fraud = suspicion > presumed_from && i < unlabelled.size();
    const float sureness = suspicion >= surest_from ? 1 : (suspicion - presumed_from) / (surest_from - presumed_from);
    example.weight *= example.is_fraud ? kSurestWeight * sureness * trust * trust : 1 - trust;
  }
  std::erase_if(examples, [](const Example& example) { return example.weight == 0; });
  return trust;
}

}  // namespace precedent
