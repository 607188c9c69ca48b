#include "engine/score/model.hpp"

namespace precedent {

Model Model::built_in(bool similarity_only) {
  const auto flag = [](float surprise) { return Curve{{0, 1}, {0, surprise}, 1}; };
  Model model;
  model.similarity_only = similarity_only;
  model.terms = {
      {Signal::kNovelty, 0.33, 1.33, {{0, 0.05, 0.3}, {0, 0.7, 3.5}, 12}},
      {Signal::kCohortNovelty, 0.33, 1.33, {{0, 0.05, 0.3}, {0, 0.7, 3.5}, 12}},
      {Signal::kAmountRatio, 1.5, 2, {{-3, -0.4, 1.3}, {0, 0.7, 3.5}, 2}},
      {Signal::kAmountSpread, 0.07, 2, {{-1, 0, 4}, {0, 0.7, 3.5}, 0.4}},
      {Signal::kAmountRarity, 1, 3, {{1, 2.3, 4.5}, {0, 0.7, 3.5}, 1}},
      {Signal::kAmountTail, 0.45, 2, {{0, 1}, {0, 1}, 1}},
      {Signal::kPace, 0.8, 2, {{-3, -0.5, 1.8}, {0, 0.7, 3.5}, 1.3}},
      {Signal::kStrangers, 0.8, 2, {{0, 4}, {0, 3.5}, 0.7}},
      {Signal::kDistance, 0.3, 2, flag(4.5)},
      {Signal::kImpossibleTravel, 3, 3, flag(7)},
      {Signal::kNewCountry, 0.3, 2, flag(4.5)},
      {Signal::kNewCurrency, 0.3, 2, flag(4.5)},
      {Signal::kNewChannel, 0.5, 2, flag(5)},
  };
  model.scale = similarity_only ? model.terms.front().curve : Curve{{0, 10}, {0, 3.5}, 0.25};
  model.thresholds.review = 20;
  return model;
}

}  // namespace precedent
