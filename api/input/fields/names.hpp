#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/base/text.hpp"

namespace precedent {

// `. Did you mean "x"?` for the nearest known name, or nothing if none is near.
std::string did_you_mean(std::string_view name, std::span<const std::string> known);

// Text from a file, made safe to print: short, and with no control characters.
std::string on_one_line(std::string_view text, size_t max_bytes);

// The same, without anything that could be a card number.
std::string printable(std::string_view text, size_t max_bytes = 60);

}  // namespace precedent
