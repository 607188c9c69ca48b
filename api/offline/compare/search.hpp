#pragma once

#include <string>
#include <vector>

#include "api/input/embedders/embedder.hpp"
#include "api/offline/compare/study.hpp"

namespace precedent {

// How well a linear model does on a template, measured within `rows` alone.
double try_wording(const Study& study, const RowSet& rows, const std::string& wording, Embedder& embedder);

struct SearchResult {
  struct Effect {
    std::string column;
    bool kept = false;
    double change = 0;  // The score with the column, less the score without it.
  };

  std::string wording;
  std::vector<Effect> effects;  // Those kept first, each part from the largest change down.
};

// Builds a template from `rows` alone: it adds each column that helps, strongest first, and then drops each that no
// longer does. It makes hundreds of trials, so it uses the built-in embedder.
SearchResult search_wording(const Study& study, const RowSet& rows);

}  // namespace precedent
