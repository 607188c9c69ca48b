#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/offline/tables/sheet.hpp"

namespace precedent {

// Which columns are a charge's own fields.
struct Roles {
  std::map<std::string, std::vector<size_t>> columns;
  std::vector<std::string> doubts;  // What could not be decided, in words.

  // The field that a column is part of. Empty if none.
  std::string field_of(size_t column) const;
};

// Takes what `options` maps, and guesses the other fields from the columns' names and values.
Roles guess_roles(const Sheet& sheet, const InputOptions& options);

}  // namespace precedent
