#pragma once

#include <string>

#include "api/offline/compare/study.hpp"

namespace precedent {

struct NearestQuery {
  size_t row = 0;  // From 1, or zero for the phrase.
  std::string phrase;
  std::string wording;
  size_t top = 0;
};

// The table's rows that are most like it, as CSV.
std::string nearest_rows(const Study& study, const NearestQuery& asked, const Config& config);

}  // namespace precedent
