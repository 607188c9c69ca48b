#pragma once

#include <cstdint>
#include <optional>

#include "engine/base/function_ref.hpp"
#include "engine/recall/breach.hpp"
#include "engine/signals/attempts.hpp"

namespace precedent {

struct BreachSearch {
  int64_t from_day = 0;  // Only periods that touch these days are tried.
  int64_t last_day = 0;
  int64_t oldest_ms = kDistantPastMs;  // Nothing earlier counts.
};

// The period in which a merchant's customers were most often defrauded afterwards, beyond chance. Absent if none has
// three victims.
std::optional<Breach> likeliest_breach(const KeyMemory& merchant, const VisitsByDay& visits,
                                       const BreachSearch& search);

// Puts what was found in the place of what was known of those days.
void update_suspects(SuspectedBreaches& suspects, uint64_t merchant, const KeyMemory& memory,
                     const BreachSearch& search);

// The tag of the merchant in a row of a card's memory, as Breach has it. `cell` is the merchant column's.
inline uint64_t merchant_in(const KeyMemory& card, size_t row, size_t cell) {
  return uint64_t{card.cell(row, Attempt::kMerchantHigh)} << 32 | card.cell(row, cell) | 1;
}

// Visits each row of a card's memory that has a merchant, latest first and back to `oldest_ms`, with a mark that is
// zero unless a fraud followed it. Fraud at a merchant that the card already used needs no leak elsewhere, and does not
// count.
void each_visit(const KeyMemory& card, size_t cell, int64_t oldest_ms,
                FunctionRef<void(size_t row, uint32_t mark)> visit);

// The tag of the merchant of the card's fraud that gave such a mark. Zero if there is none.
uint64_t merchant_of_fraud(const KeyMemory& card, size_t cell, uint32_t mark);

// The likeliest breach that the card took part in, or null.
const Breach* exposure_of(const SeenAttempts& card, size_t cell, const SuspectedBreaches& suspects);

}  // namespace precedent
