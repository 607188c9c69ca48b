#pragma once

#include <span>

#include "api/input/fields/json.hpp"
#include "engine/breaches/ranking.hpp"

namespace precedent {

// The same for the command and for the service.
Json breaches_json(std::span<const FoundBreach> breaches);

}  // namespace precedent
