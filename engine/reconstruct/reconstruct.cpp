#include "engine/reconstruct/reconstruct.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/base/units.hpp"

namespace precedent {

float reconstruction_similarity(const VectorIndex& index, Vector query, std::span<const Neighbour> neighbours,
                                double sharpness, std::vector<float>& sum) {
  if (neighbours.empty()) return kMissing;
  sum.assign(std::max(query.size(), index.at(neighbours.front().slot).size()), 0);
  for (const Neighbour& neighbour : neighbours) {
    // Cosine ignores length, so the softmax needs no denominator.
    const float weight = std::exp(static_cast<float>(sharpness) * (neighbour.cosine - neighbours.front().cosine));
    const Vector vector = index.at(neighbour.slot);
    for (size_t i = 0; i < vector.size(); ++i) sum[i] += weight * static_cast<float>(vector[i]);
  }
  // Sums are kept in lanes, in a fixed order, so that they vectorise and still round alike everywhere.
  constexpr size_t kLanes = 8;
  std::array<float, kLanes> along{};
  std::array<float, kLanes> squares{};
  for (size_t start = 0; start < sum.size(); start += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) squares[lane] += sum[start + lane] * sum[start + lane];
  }
  for (size_t start = 0; start < query.size(); start += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      along[lane] += sum[start + lane] * static_cast<float>(query[start + lane]);
    }
  }
  double dot = 0;
  double length_squared = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    dot += along[lane];
    length_squared += squares[lane];
  }
  if (length_squared == 0) return 0;  // The neighbours cancel out.
  return static_cast<float>(std::clamp(dot / std::sqrt(length_squared) / kVectorScale, -1.0, 1.0));
}

}  // namespace precedent
