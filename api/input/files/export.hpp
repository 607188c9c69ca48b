#pragma once

#include <string_view>

#include "api/input/files/text_source.hpp"
#include "engine/charge/charge.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// An export has this column, by which the reader knows to apply none of the user's settings for other files.
inline constexpr std::string_view kExportMark = "precedent_export";

bool is_export(const InputFile& file);
// The key that an export's card stands for. Absent if it is not written as an export writes one.
std::optional<CardKey> exported_card(std::string_view text);

// Writes a store's charges in time order, each followed by a row for every label and outcome, as CSV that the reader
// takes back. A card is written as its keyed hash. Returns the number of charges.
// `redactor` is null, or for a store that has not been upgraded yet, has its hashing key.
size_t export_history(Database& database, Hmac* redactor, FunctionRef<void(std::string_view)> write);

}  // namespace precedent
