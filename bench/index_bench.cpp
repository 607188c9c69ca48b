#include <benchmark/benchmark.h>
#include <faiss/IndexFlat.h>
#include <hnswlib/hnswlib.h>
#include <omp.h>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "bench/traffic.hpp"
#include "engine/encode/encoder.hpp"
#include "store/index/hybrid_index.hpp"

namespace precedent::bench {
namespace {

constexpr size_t kTop = 20;
constexpr size_t kQueries = 256;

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

void own_search(benchmark::State& state, size_t graph_from) {
  Vectors vectors(static_cast<size_t>(state.range(0)));
  HybridIndex index(graph_from);
  for (size_t i = 0; i < vectors.size; ++i) index.add(vectors.narrow[i]);
  index.tend(vectors.size);
  std::vector<Neighbour> found;
  while (state.KeepRunning())
    index.search(
        vectors.narrow[vectors.next_query()], kTop, [](uint32_t /*slot*/) { return true; }, found);
}

// What a charge costs an index: a search, and then an insert.
void own_charge(benchmark::State& state, size_t graph_from) {
  Vectors vectors(static_cast<size_t>(state.range(0)));
  HybridIndex index(graph_from);
  for (size_t i = 0; i < vectors.size; ++i) index.add(vectors.narrow[i]);
  index.tend(vectors.size);
  std::vector<Neighbour> found;
  while (state.KeepRunning()) {
    const Vector vector = vectors.narrow[vectors.next_query()];
    index.search(
        vector, kTop, [](uint32_t /*slot*/) { return true; }, found);
    index.add(vector);
    index.tend(1);
  }
}

void faiss_search(benchmark::State& state) {
  omp_set_num_threads(1);
  Vectors vectors(static_cast<size_t>(state.range(0)));
  faiss::IndexFlatIP index(Vectors::kWidth);
  index.add(state.range(0), vectors.floats.data());
  std::array<float, kTop> cosines{};
  std::array<int64_t, kTop> slots{};
  while (state.KeepRunning()) index.search(1, vectors.at(vectors.next_query()), kTop, cosines.data(), slots.data());
}

void hnswlib_search(benchmark::State& state) {
  Vectors vectors(static_cast<size_t>(state.range(0)));
  hnswlib::InnerProductSpace space(Vectors::kWidth);
  hnswlib::HierarchicalNSW<float> index(&space, vectors.size, 16, 64);
  index.setEf(48);
  for (size_t i = 0; i < vectors.size; ++i) index.addPoint(vectors.at(i), i);
  while (state.KeepRunning()) benchmark::DoNotOptimize(index.searchKnn(vectors.at(vectors.next_query()), kTop));
}

BENCHMARK_CAPTURE(own_search, scan, SIZE_MAX)->Arg(50)->Arg(500)->Arg(2000);
BENCHMARK(faiss_search)->Arg(50)->Arg(500)->Arg(2000);
BENCHMARK(hnswlib_search)->Arg(50)->Arg(500)->Arg(2000);
BENCHMARK_CAPTURE(own_charge, scan, SIZE_MAX)->DenseRange(4000, 40'000, 4000)->Iterations(kQueries);
BENCHMARK_CAPTURE(own_charge, graph, 0)->DenseRange(4000, 40'000, 4000)->Iterations(kQueries);

}  // namespace

}  // namespace precedent::bench

BENCHMARK_MAIN();
