#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "bench/traffic.hpp"
#include "engine/encode/encoder.hpp"
#include "engine/recall/vector_index.hpp"

namespace precedent::bench {

inline constexpr size_t kTop = 20;
inline constexpr size_t kQueries = 256;
inline constexpr auto any_slot = [](uint32_t /*slot*/) { return true; };

// Real encodings. The peers are given only the components in use, as Precedent's own index is.
struct Vectors {
  static constexpr size_t kWidth = 64;

  explicit Vectors(size_t count) : size(count) {
    Random random(1);
    Encoder encoder({});
    for (size_t i = 0; i < count + kQueries; ++i) {
      const std::span<const float> unit =
          encoder.encode(sparkov_like(random, 1, std::llround(random.uniform() * kDayMs))).first(kWidth);
      floats.insert(floats.end(), unit.begin(), unit.end());
      quantise(unit, narrow.emplace_back());
    }
  }

  const float* at(size_t i) const { return floats.data() + i * kWidth; }
  size_t next_query() { return size + asked++ % kQueries; }

  size_t size;
  size_t asked = 0;
  std::vector<float> floats;
  std::vector<std::vector<int16_t>> narrow;
};

}  // namespace precedent::bench
