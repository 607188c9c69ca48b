#pragma once

#include "engine/charge/signals.hpp"
#include "engine/signals/facts.hpp"
#include "engine/signals/past.hpp"
#include "engine/signals/population.hpp"

// Signals from what the card has been doing lately. They look at every attempt, whether or not it vouches, and need
// the facts from `describe_habits`.
namespace precedent {

// How fast charges are coming, and how many in a row are at new merchants.
void describe_pace(const Past& past, Signals& signals, Facts& facts);

// How many charges outside the card's habits came in the last minutes. It needs `describe_precedents` too.
void describe_burst(const Past& past, Signals& signals, Facts& facts);

// How many more attempts the last ten minutes had than the card makes in a usual day, or the last day than in five.
// Pace reads only three charges, and a burst spares habits, so neither tells sixty attempts from three.
void describe_attempts(const Past& past, Signals& signals, Facts& facts);

// Whether the cardholder could have got here from the last charge that was made in person.
void describe_travel(const Past& past, Signals& signals, Facts& facts);

// The oddness of recent charges, carried forward, and the score of an alert that this charge repeats.
void describe_carry(const Past& past, Signals& signals, Facts& facts);

// Counts and mean amounts over a day, a week and a month. `scale` puts an amount in the model's currency.
void describe_totals(const Past& past, float scale, Signals& signals);

// The hours, amounts and rarity of the card's last few purchases. `time` is the charge's.
void describe_latest(const Past& past, const Moment& time, const Population& population, float scale, Signals& signals);

}  // namespace precedent
