#pragma once

#include <filesystem>

namespace precedent {

// Whether a table file opens and gives its first key. One that does not has lost its footer, index or dictionary, and
// with that every block.
bool is_table_usable(const std::filesystem::path& table);

// Searches for one wrong byte that would explain an unusable table, and corrects it in place if there is one. Work on a
// copy.
void correct_one_byte(const std::filesystem::path& table);

}  // namespace precedent
