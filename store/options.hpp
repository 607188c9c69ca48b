#pragma once

#include <cstddef>

namespace precedent {

struct StoreOptions {
  // A card's index becomes a graph past this many charges: the crossover that bench/index_bench.cpp measures.
  size_t graph_from = 12'000;

  size_t cache_bytes = size_t{512} << 20;
};

}  // namespace precedent
