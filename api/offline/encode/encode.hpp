#pragma once

#include <string>
#include <vector>

#include "api/input/files/bad_rows.hpp"

namespace precedent {

// Writes each row's vector, as CSV. Any table will do.
void encode_rows(const std::vector<std::string>& paths, const Config& config, BadRows& bad,
                 FunctionRef<void(std::string_view)> write);

}  // namespace precedent
