#pragma once

#include <span>

#include "engine/charge/signals.hpp"
#include "engine/signals/facts.hpp"
#include "engine/signals/past.hpp"

namespace precedent {

// The score from which a charge counts as having raised an alert.
inline constexpr float kAlertScore = 20;

// Compares a charge with the charges that vouch for the card: amount, merchant, country, currency, channel and place.
// `population_mean` stands in for a past that is still short, and may be missing.
void describe_habits(const Past& past, float population_mean, Signals& signals, Facts& facts);

// Whether the card has made this very purchase before: on several days, or once with an alert that was cleared.
void describe_precedents(const Past& past, std::span<const Neighbour> precedents, Signals& signals);

// For a card that has too little past: whether it was declined over a week ago, and no fraud has been confirmed on it
// since. Declined charges never vouch, so declining more would keep it without a past for good.
bool is_locked_out(const Past& past);

}  // namespace precedent
