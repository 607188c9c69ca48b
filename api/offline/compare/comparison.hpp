#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/offline/compare/search.hpp"

namespace precedent {

struct ComparisonPlan {
  std::vector<std::string> wordings;  // With several, each fold takes the one that does best on its training rows.
  bool search = false;
  size_t folds = 5;
  size_t threads = 1;
  std::vector<Embedder*> embedders;
};

struct Comparison {
  struct Result {
    std::string encoder;
    std::string embedder;  // Empty if the encoder has none.
    std::string model;
    std::vector<double> scores{};  // By fold.
    double seconds = 0;            // To encode, learn and predict, over all folds.

    double mean() const;
    double spread() const;  // The standard deviation between folds.
  };

  std::vector<Result> results;
  std::vector<std::pair<std::string, Result>> ranked_wordings;  // Best first, if there were several.
  std::optional<SearchResult> searched;  // On all rows, to be used afterwards. No score comes from it.
};

// Cross-validates every encoding with every model. The scores do not depend on the number of threads.
Comparison compare(const Study& study, const ComparisonPlan& plan);

}  // namespace precedent
