#pragma once

#include <bitset>
#include <span>

#include "engine/calibrate/booster.hpp"
#include "engine/calibrate/samples.hpp"
#include "engine/score/model.hpp"

namespace precedent {

struct TrainingSet {
  std::span<const Sample> genuine;
  std::span<const Sample> frauds;
  float genuine_weight = 1;  // Makes up for samples that were thinned unequally.
  // Charges on new cards and from an empty store, which `genuine` and `frauds` may lack.
  std::span<const Sample> early_genuine{};
  std::span<const Sample> early_frauds{};
};

enum class Inputs : bool {
  kAllSignals,
  kAggregates,  // What an issuer would build for itself.
};

Booster train_on_signals(const TrainingSet& set, Inputs inputs, std::bitset<kSignalCount> withheld = {});

// Trees on all signals, with the situations that they were fitted on, and no scale yet.
Fusion train_fusion(const TrainingSet& set);

}  // namespace precedent
