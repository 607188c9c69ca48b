#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "engine/base/function_ref.hpp"

namespace precedent {

struct SimulationPlan {
  uint64_t seed = 1;
  size_t cards = 1000;
  size_t days = 180;
  int64_t start_day = 20'089;  // 2025-01-01.
  bool coordinates = true;
  bool late_labels = false;  // Only frauds are labelled, late and not all. `fraud` is then part of the answer key.
};

// Writes a population's charges as CSV, in time order. Beside the label, `scenario` and `incident` say what each charge
// was: an answer key, never an input. The same plan always gives the same charges.
void simulate(const SimulationPlan& plan, FunctionRef<void(std::string_view)> write);

}  // namespace precedent
