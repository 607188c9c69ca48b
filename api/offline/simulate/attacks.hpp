#pragma once

#include <span>

#include "api/offline/simulate/cardholder.hpp"

namespace precedent::simulation {

// Adds fraud on single cards to a population that has already made its own charges. `owners` are in order of card.
void attack(Stage& stage, std::span<Cardholder> owners);

}  // namespace precedent::simulation
