#pragma once

#include "engine/charge/answer.hpp"
#include "engine/charge/charge.hpp"
#include "engine/score/model.hpp"
#include "engine/signals/facts.hpp"

namespace precedent {

// Fills `answer.reasons` with what moved the score, most first, in plain words. Reasons quote no text from any charge,
// so they are safe to show and leave nothing behind when a card is erased.
void explain(const Charge& charge, const Entry& entry, const Facts& facts, const Model& model, Answer& answer);

}  // namespace precedent
