#pragma once

#include "api/input/embedders/embedder.hpp"
#include "api/offline/compare/study.hpp"

namespace precedent {

// The encodings. Each gives a row of numbers for every row of the sheet, and fits whatever it needs on `train` alone.

// Numbers in standard deviations, NaN where missing, and other values one-hot.
Matrix direct_features(const Study& study, const RowSet& train);
// The engine's own encoder, with the kinds that `init` would propose.
Matrix typed_features(const Study& study, const RowSet& train);
// Takes the mean of the training rows from every embedding, and scales it to unit length again.
void centre(Matrix& embeddings, const RowSet& train);

Matrix rows_of(const Matrix& matrix, const RowSet& rows);
Matrix side_by_side(const Matrix& left, const Matrix& right);

}  // namespace precedent
