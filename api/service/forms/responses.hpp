#pragma once

#include <optional>

#include "api/input/fields/json.hpp"
#include "store/query/citations.hpp"

namespace precedent {

// How charges and answers are written in responses. None has the card.

Json answer_json(const Record& record, const Cited& cited);
Json charge_json(const Charge& charge);

// A charge in a list: its fields, score, decision, reasons and label.
Json summary_json(const Record& record);
// A cited charge in that form, or the fact that it is gone.
Json citation_json(const Citation& citation, const std::optional<Record>& record);
Json follow_up_json(const FollowUp& follow_up);

// All that is kept of a charge.
Json record_json(const Record& record, const Cited& cited);

}  // namespace precedent
