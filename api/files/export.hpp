#pragma once

#include <string_view>

#include "store/disk/database.hpp"

namespace precedent {

// Writes a store's charges in time order, each followed by a row for every label and outcome, as CSV that the reader
// takes back. A card is written as its keyed hash. Returns the number of charges.
size_t export_history(Database& database, FunctionRef<void(std::string_view)> write);

}  // namespace precedent
