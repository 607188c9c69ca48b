#include "engine/recall/vector_index.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace precedent {

void quantise(std::span<const float> unit, std::vector<int16_t>& out) {
  const auto whole_chunks = [](size_t size) { return (size + kVectorChunk - 1) / kVectorChunk * kVectorChunk; };
  unsigned unsound = 0;  // Counted, not searched for, so that the loop vectorises.
  for (const float component : unit) unsound += static_cast<unsigned>(!(std::abs(component) <= 1));
  out.clear();
  if (unsound > 0) return;
  out.resize(whole_chunks(unit.size()));
  for (size_t i = 0; i < unit.size(); ++i) {
    out[i] = static_cast<int16_t>(unit[i] * kVectorScale + std::copysign(0.5F, unit[i]));
  }
  constexpr std::array<int16_t, kVectorChunk> kZeros{};
  while (!out.empty() && std::equal(kZeros.begin(), kZeros.end(), out.data() + out.size() - kVectorChunk))
    out.resize(out.size() - kVectorChunk);
}

}  // namespace precedent
