#include "engine/recall/vector_index.hpp"

#include <algorithm>
#include <cmath>

namespace precedent {

void quantise(std::span<const float> unit, std::vector<int16_t>& out) {
  const auto whole_chunks = [](size_t size) { return (size + kVectorChunk - 1) / kVectorChunk * kVectorChunk; };
  out.clear();
  if (!std::ranges::all_of(unit, [](float component) { return std::abs(component) <= 1; })) return;
  out.resize(whole_chunks(unit.size()));
  for (size_t i = 0; i < unit.size(); ++i) {
    out[i] = static_cast<int16_t>(unit[i] * kVectorScale + std::copysign(0.5F, unit[i]));
  }
  size_t used = unit.size();
  while (used > 0 && out[used - 1] == 0) --used;
  out.resize(whole_chunks(used));
}

}  // namespace precedent
