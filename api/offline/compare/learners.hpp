#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "api/offline/compare/study.hpp"
#include "engine/calibrate/booster.hpp"
#include "store/index/hybrid_index.hpp"

namespace precedent {

// The models. Each learns from the `train` rows of the features, and gives outputs for the `test` rows: one for
// regression, or one for each class.
using Learner = Matrix (*)(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test);

Matrix boosted_trees(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test);
// Ridge regression, with its penalty chosen on a part of the training rows.
Matrix linear_model(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test);
// The same with a middling penalty, for when many are to be fitted.
Matrix quick_linear_model(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test);
Matrix nearest_neighbours(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test);

// R² or accuracy.
double score_outputs(const Study& study, const RowSet& test, const Matrix& outputs);

// A row of features as the index takes it.
std::vector<int16_t> direction_of(std::span<const float> features);

}  // namespace precedent
