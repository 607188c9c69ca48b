#pragma once

#include <string>

#include "engine/calibrate/calibrate.hpp"
#include "engine/calibrate/tune.hpp"

namespace precedent {

// How the charges scored, and the thresholds that follow, for a terminal.
std::string describe(const Calibration& calibration, const Budgets& budgets, bool allow_unproven_declines);

// `path` is where the tuned settings were written.
std::string describe(const Tuning& tuning, const std::string& path);

}  // namespace precedent
