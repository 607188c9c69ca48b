#pragma once

#include <string>

#include "engine/calibrate/calibrate.hpp"

namespace precedent {

// Where the charges fell, and the thresholds that follow, for a terminal.
std::string describe(const Calibration& calibration, const Budgets& budgets, bool allow_unproven_declines);

}  // namespace precedent
