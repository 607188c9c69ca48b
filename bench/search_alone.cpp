#include <algorithm>
#include <chrono>
#include <iostream>
#include <iterator>
#include <vector>

#include "bench/vectors.hpp"
#include "store/index/hybrid_index.hpp"

// Reads how many charges each card has, and prints the seconds that a replay of them would spend on nothing but finding
// neighbours, at best: with a card at a time, so that its vectors never leave the processor's cache.
int main() {
  using namespace precedent;
  const std::vector<size_t> counts(std::istream_iterator<size_t>(std::cin), {});
  if (counts.empty()) return 2;
  const bench::Vectors vectors(std::ranges::max(counts));
  std::vector<Neighbour> found;
  const auto start = std::chrono::steady_clock::now();
  for (const size_t count : counts) {
    HybridIndex index(SIZE_MAX);
    for (size_t i = 0; i < count; ++i) {
      index.search(vectors.narrow[i], bench::kTop, bench::any_slot, found);
      index.add(vectors.narrow[i]);
    }
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
}
