#pragma once

#include <string>
#include <vector>

#include "api/input/files/text_source.hpp"
#include "engine/base/function_ref.hpp"

namespace precedent {

// The cards in a list of one to a line, or in a table with a column named card, each as it was written. `is_held` says
// whether there is a card of exactly that text, however little it looks like one. Throws InputError, naming the line.
std::vector<std::string> read_card_list(const InputFile& file, FunctionRef<bool(std::string_view)> is_held);

}  // namespace precedent
