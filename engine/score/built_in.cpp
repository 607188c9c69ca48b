#include "engine/score/model.hpp"

namespace precedent {

Model Model::built_in(bool similarity_only) {
  const auto flag = [](float surprise) { return Curve{{0, 1}, {0, surprise}, 1}; };
  Model model;
  model.similarity_only = similarity_only;
  // The weights were fitted together, on the periods before the test periods. docs/detection.md has the method.
  model.terms = {
      {Signal::kNovelty, 0.53, 0.95, 1.3, {{0, 0.064, 0.28}, {0, 0.7, 3.5}, 12}},
      {Signal::kCohortNovelty, 1.5, 1, 0.4, {{0, 0.05, 0.2}, {0, 0.7, 3.5}, 12}},
      {Signal::kAmountRatio, 0.6, 1.8, 2.4, {{-5, -0.55, 1.45}, {0, 0.7, 3.5}, 1.7}},
      {Signal::kAmountSpread, 1.4, 10.5, 4, {{-1, 0, 4, 30, 130}, {0, 0.7, 3.5, 7.5, 10.5}, 0.4}},
      {Signal::kAmountRarity, 0.33, 3.35, 7.3, {{1, 2.3, 4.5}, {0, 0.7, 3.5}, 1}},
      {Signal::kAmountTail, 0.84, 1.7, 0.18, {{0, 1}, {0, 1}, 1}},
      {Signal::kPace, 0.7, 1.4, 0, {{-3.8, -0.45, 3.3, 7.5}, {0, 0.7, 3.5, 10.5}, 1.3}},
      {Signal::kStrangers, 0.22, 0, 0, {{0, 1.25, 2.8}, {0, 2, 3.5}, 1}},
      // Being away is not carried forward, or every trip would grow more suspicious as it went on.
      {Signal::kDistance, 0.2, 2, 0, flag(3.7)},
      {Signal::kNewCountry, 0.7, 2, 0, flag(4.4)},
      {Signal::kNewCurrency, 0.3, 2, 0, flag(4.4)},
      {Signal::kImpossibleTravel, 3, 3, 0.6, flag(8)},
      {Signal::kNewChannel, 0.3, 2, 0.5, flag(8)},
      {Signal::kCrowd, 1, 0, 0, {{0, 7}, {0, 11}, 0.02}},
  };
  model.scale = similarity_only ? model.terms.front().curve : Curve{{0, 0.26, 2, 5.2, 9}, {0, 0.7, 2.3, 4.6, 6.9}, 0.6};
  model.thresholds.review = 20;
  return model;
}

}  // namespace precedent
