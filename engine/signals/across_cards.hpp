#pragma once

#include <span>

#include "engine/recall/storage.hpp"
#include "engine/signals/signal_list.hpp"

namespace precedent {

// Completes a charge's signals with what all cards have shown of its columns, and learns from it if it should. It takes
// charges in their order of arrival, once their cards and keys have been measured. `states` has one for each column.
void describe_across_cards(const SignalList& list, int64_t time_ms, bool learns, std::span<ColumnState> states,
                           Signals& signals);

}  // namespace precedent
