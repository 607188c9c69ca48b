#pragma once

#include <cstddef>

#include "api/offline/simulate/cardholder.hpp"

namespace precedent::simulation {

// Gives every purchase its entry mode, device, checks and network score. Some cardholders share a computer, and some
// get a new phone.
void present_cards(Stage& stage, size_t cards);

}  // namespace precedent::simulation
