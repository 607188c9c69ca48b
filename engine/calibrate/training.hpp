#pragma once

#include <span>

#include "engine/calibrate/samples.hpp"
#include "engine/score/model.hpp"

namespace precedent {

struct TrainingSet {
  const SignalList& list;
  std::span<const Sample> genuine;  // As far as anybody has said.
  std::span<const Sample> frauds;
  float genuine_weight = 1;  // Makes up for samples that were thinned unequally.
  // Charges on new cards and from an empty store, which `genuine` and `frauds` may lack.
  std::span<const Sample> early_genuine{};
  std::span<const Sample> early_frauds{};
  std::span<const Sample> planted{};
  double fraud_share = 0;  // Where labels are too few to say: the most of `genuine` that may be fraud.
  bool portable = false;
};

// Trees on the plain aggregates and values that an issuer would build for itself.
Trees train_on_aggregates(const TrainingSet& set);

// Trees on all signals, with the situations that they were fitted on, and no scale yet.
Fusion train_fusion(const TrainingSet& set);

}  // namespace precedent
