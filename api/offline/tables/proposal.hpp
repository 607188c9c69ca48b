#pragma once

#include <string>

#include "api/offline/tables/sheet.hpp"

namespace precedent {

// What `init` makes of a table.
struct Proposal {
  std::string toml;    // A configuration, with its reasons in comments.
  std::string report;  // The choices, with sample values, for a terminal. It shows no card and nothing personal.
};

// `given` holds what the user has already said.
Proposal propose_configuration(const Sheet& sheet, const InputOptions& given);

}  // namespace precedent
