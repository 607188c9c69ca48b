#pragma once

#include <span>

#include "api/offline/simulate/cardholder.hpp"

// What happens to many cards at once. `owners` are in order of card.
namespace precedent::simulation {

// Ticket sales, fairs, billing runs and new merchants.
void gather_crowds(Stage& stage, std::span<Cardholder> owners);

// Enumeration, a device on many cards, breaches, a bogus merchant and a cash-out.
void attack_across_cards(Stage& stage, std::span<Cardholder> owners);

}  // namespace precedent::simulation
