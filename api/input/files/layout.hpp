#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace precedent {

// Where a delimited table starts, and what separates its cells.
struct Layout {
  char separator = ',';
  size_t header_byte = 0;
  size_t header_line = 1;
};

// Works that out from the start of a file, past any title. `expected` holds the name keys of columns that the caller
// hopes for. Absent if the text has no rows.
std::optional<Layout> find_layout(std::string_view start, bool is_whole, std::optional<char> separator,
                                  std::span<const std::string> expected);

}  // namespace precedent
