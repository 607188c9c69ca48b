#pragma once

#include <optional>
#include <string>

#include "api/service/citations.hpp"
#include "engine/charge/record.hpp"

namespace precedent {

// The answer to a request to score, as JSON. It is written straight to text, because building a document first costs
// more than scoring the charge.
void append_answer(std::string& out, const Record& record, const Cited& cited);
// One cited charge, or the fact that it is gone.
void append_citation(std::string& out, const Citation& citation, const std::optional<Brief>& brief);

}  // namespace precedent
