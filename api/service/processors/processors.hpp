#pragma once

#include <array>

#include "api/service/processors/processor.hpp"

namespace precedent {

// Every processor. Each is defined in a file of its own, and gets its route, its section of the configuration, its
// metric and its entry in /openapi.json from this list.
#define PRECEDENT_PROCESSORS(X) \
  X(kStripe)                    \
  X(kLithic)

#define PRECEDENT_DECLARE(processor) extern const Processor processor;
PRECEDENT_PROCESSORS(PRECEDENT_DECLARE)
#undef PRECEDENT_DECLARE

#define PRECEDENT_ADDRESS(processor) &(processor),
inline constexpr std::array kProcessors{PRECEDENT_PROCESSORS(PRECEDENT_ADDRESS)};
#undef PRECEDENT_ADDRESS

}  // namespace precedent
