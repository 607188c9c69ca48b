#pragma once

#include <span>
#include <string>

#include "engine/breaches/ranking.hpp"

namespace precedent {

std::string describe(std::span<const FoundBreach> breaches);

// As CSV: one charge of each card that is still exposed.
std::string exposed_charges(std::span<const FoundBreach> breaches);

}  // namespace precedent
