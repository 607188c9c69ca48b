#pragma once

#include <vector>

#include "engine/breaches/ranking.hpp"
#include "engine/calibrate/history.hpp"

namespace precedent {

// The breaches in a whole history, by all the labels that it has, with their merchants and exposed charges named.
std::vector<FoundBreach> find_breaches(const History& history);

}  // namespace precedent
