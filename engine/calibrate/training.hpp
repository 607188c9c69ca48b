#pragma once

#include <span>

#include "engine/calibrate/booster.hpp"
#include "engine/calibrate/samples.hpp"

namespace precedent {

struct TrainingSet {
  std::span<const Sample> genuine;
  std::span<const Sample> frauds;
  float genuine_weight = 1;  // Makes up for samples that were thinned unequally.
};

enum class Inputs : bool {
  kAllSignals,
  kAggregates,  // What an issuer would build for itself.
};

Booster train_on_signals(const TrainingSet& set, Inputs inputs);

}  // namespace precedent
