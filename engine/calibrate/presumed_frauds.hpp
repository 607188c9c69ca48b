#pragma once

#include <span>
#include <vector>

#include "engine/calibrate/examples.hpp"

namespace precedent {

// Without labels, the charges that look the most suspicious in hindsight stand in for frauds, the more so the higher
// they rank, and the next are left out, as far as the formula can be trusted. Returns that trust, from 0 to 1.
// `examples` starts with one for each of `unlabelled`, of which up to `fraud_share` may be fraud.
float presume_frauds(const SignalList& list, std::span<const Sample> unlabelled, double fraud_share,
                     std::vector<Example>& examples);

}  // namespace precedent
