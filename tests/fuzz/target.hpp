#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "engine/base/errors.hpp"

namespace precedent::fuzz {

// Each target defines this. It may throw InputError or StoreError, and anything else is a finding.
void run(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace precedent::fuzz
