#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "engine/base/text.hpp"

namespace precedent {

// Whether a key's value only stands for one that is not known, or has been masked. Many cards share such a value, and
// it says nothing of them.
inline bool is_placeholder(std::string_view value) {
  constexpr std::array<std::string_view, 9> kWords{"unknown",     "none",          "undefined",    "nil",  "missing",
                                                   "unavailable", "not_available", "not_provided", "other"};
  if (value.find_first_not_of("0-.:?_ ") == std::string_view::npos || value.find("****") != std::string_view::npos)
    return true;
  return std::ranges::none_of(value, is_digit) && std::ranges::count(kWords, name_key(value)) > 0;
}

}  // namespace precedent
