#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/recall/memory.hpp"

namespace precedent {

// Drops the entries of charges made before the horizon.
void drop_before(Memory& memory, int64_t horizon_ms);

// Once a card's memory is a quarter over its limit, brings it back to that: in batches, because a graph has to be
// rebuilt after each. The busiest days are thinned first, so that a flood of attempts does not push out the card's
// history.
void evict_excess(Memory& card, size_t max_charges);

}  // namespace precedent
