#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "engine/calibrate/booster.hpp"
#include "engine/calibrate/samples.hpp"
#include "engine/signals/signal_list.hpp"

namespace precedent {

struct Example {
  const Sample* sample;
  bool is_fraud;
  float weight;
  float hardness;  // How much like fraud it looks so far.
};

struct TreePlan {
  std::vector<bool> inputs;  // By place in the list.
  Booster::Parameters parameters;
  int rounds = 0;
  size_t most_ordinary = 0;
  // Signals go only the way that is declared, and some examples lose a column, as a feed may.
  bool is_guarded = true;
};

// Genuine examples teach little each, so all but the hardest are thinned and weighted.
Trees train_trees(const SignalList& list, std::span<const Example> examples, const TreePlan& plan);

}  // namespace precedent
