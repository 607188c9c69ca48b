#pragma once

#include <span>
#include <vector>

#include "engine/recall/vector_index.hpp"

namespace precedent {

// The cosine between `query` and the sum of its neighbours, each weighted by softmax(sharpness × cosine).
// `sum` is working space. Missing if there are no neighbours.
float reconstruction_similarity(const VectorIndex& index, Vector query, std::span<const Neighbour> neighbours,
                                double sharpness, std::vector<float>& sum);

}  // namespace precedent
