#pragma once

#include <optional>
#include <string_view>

namespace precedent {

// A file that is built into the program, by its path in the source tree. api/input/CMakeLists.txt lists them.
std::optional<std::string_view> input_resource(std::string_view path);

}  // namespace precedent
