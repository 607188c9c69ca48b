#pragma once

#include "api/input/fields/json.hpp"
#include "api/offline/evaluate/evaluation.hpp"

namespace precedent {

// Every figure of an evaluation. The text and the HTML report are drawn from this, so all three agree.
Json figures_of(const Evaluation& evaluation);

}  // namespace precedent
