#pragma once

#include <optional>
#include <span>
#include <string>

#include "api/offline/tables/sheet.hpp"

namespace precedent {

// Whether a column holds the results of a check, such as "match", and not what was checked.
bool holds_results(const SheetColumn& column);

// Whether its name and values are those of a score that somebody else gave the charge at the time.
bool holds_risk_scores(const SheetColumn& column);

// The default attribute of its name, if its values suit that.
std::optional<AttributeSpec> well_known_attribute(const SheetColumn& column);

// How a column of charges should reach the model. Absent for free text and lists, which belong in the vector. `cards`
// has each row's card.
std::optional<AttributeSpec> propose_attribute(const SheetColumn& column, std::span<const std::string> cards);

std::string attribute_toml(const AttributeSpec& spec);

}  // namespace precedent
