#include <array>
#include <vector>

#include <benchmark/benchmark.h>
#include <faiss/IndexFlat.h>
#include <hnswlib/hnswlib.h>
#include <omp.h>

#include "bench/vectors.hpp"
#include "store/index/hybrid_index.hpp"

namespace precedent::bench {
namespace {

// With `inserts`, it is what a charge costs an index: a search, and then an insert.
void own(benchmark::State& state, size_t graph_from, bool inserts) {
  Vectors vectors(static_cast<size_t>(state.range(0)));
  HybridIndex index(graph_from);
  for (size_t i = 0; i < vectors.size; ++i) index.add(vectors.narrow[i]);
  index.extend_graph(vectors.size);
  std::vector<Neighbour> found;
  while (state.KeepRunning()) {
    const Vector vector = vectors.narrow[vectors.next_query()];
    index.search(vector, kTop, any_slot, found);
    if (!inserts) continue;
    index.add(vector);
    index.extend_graph(1);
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

void crossover_sizes(auto* run) {
  for (const int thousands : {5, 10, 15, 20, 30, 40, 60, 80, 120, 160}) run->Arg(int64_t{1000} * thousands);
}

BENCHMARK_CAPTURE(own, search, SIZE_MAX, false)->Arg(50)->Arg(500)->Arg(2000);
BENCHMARK(faiss_search)->Arg(50)->Arg(500)->Arg(2000);
BENCHMARK(hnswlib_search)->Arg(50)->Arg(500)->Arg(2000);
BENCHMARK_CAPTURE(own, scan, SIZE_MAX, true)->Apply(crossover_sizes)->Iterations(kQueries);
BENCHMARK_CAPTURE(own, graph, 0, true)->Apply(crossover_sizes)->Iterations(kQueries);

}  // namespace

}  // namespace precedent::bench

BENCHMARK_MAIN();
