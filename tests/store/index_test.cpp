#include <algorithm>
#include <future>
#include <span>
#include <string>
#include <vector>

#include <hwy/targets.h>

#include "engine/base/random.hpp"
#include "engine/encode/blocks.hpp"
#include "store/index/hybrid_index.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/reference_store.hpp"

namespace precedent::test {
namespace {

using Quantised = std::vector<int16_t>;

// Near one of a few centres, as a card's charges are.
Quantised clustered(Random& random, size_t centre, double noise = 0.5, size_t width = 64) {
  Random fixed(centre);
  std::vector<float> unit(width);
  for (float& component : unit) component = static_cast<float>(fixed.normal() + noise * random.normal());
  normalise(unit);
  Quantised vector;
  quantise(unit, vector);
  return vector;
}

std::vector<Neighbour> top(const VectorIndex& index, Vector query, size_t count = 20, uint32_t one_in = 1) {
  std::vector<Neighbour> found;
  index.search(query, count, [&](uint32_t slot) { return slot % one_in == 0; }, found);
  return found;
}

// A graph, and the scan that is its oracle.
struct IndexPair {
  void add(Vector vector) {
    graph.add(vector);
    graph.extend_graph(1);
    scan.add(vector);
  }

  // Of equally near vectors, any will do.
  double recall(std::span<const Quantised> queries, uint32_t one_in = 1) const {
    double found = 0;
    for (const Quantised& query : queries) {
      const float bar = top(scan, query, 20, one_in).back().cosine;
      found += static_cast<double>(
          std::ranges::count_if(top(graph, query, 20, one_in), [&](Neighbour near) { return near.cosine >= bar; }));
    }
    return found / static_cast<double>(20 * queries.size());
  }

  HybridIndex graph{0};
  HybridIndex scan{SIZE_MAX};
};

}  // namespace

TEST_CASE("The scan equals the plain one on every instruction set") {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    Random random(1);
    for (const size_t size : {1, 19, 57, 64, 65, 700}) {
      for (const size_t width : {7, 64, 96, 128, 300}) {
        HybridIndex index(SIZE_MAX);
        PlainIndex plain;
        for (size_t i = 0; i < size; ++i) {
          const Quantised vector = clustered(random, random.below(4), random.chance(0.3) ? 0 : 0.5, width);
          index.add(vector);
          plain.add(vector);
        }
        const Quantised query = clustered(random, 1, 0.5, width);
        CAPTURE(hwy::TargetName(target), size, width);
        for (const uint32_t one_in : {1, 2, 9}) CHECK((top(index, query, 20, one_in) == top(plain, query, 20, one_in)));
        CHECK((top(index, query, 100) == top(plain, query, 100)));
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("The graph recalls 99% of the top 20") {
  Random random(2);
  IndexPair pair;
  std::vector<Quantised> queries;
  queries.reserve(100);
  for (size_t i = 0; i < 100; ++i) queries.push_back(clustered(random, i % 12));
  const Quantised outlier = clustered(random, 99);
  pair.add(outlier);
  const bool with_equals = GENERATE(false, true);
  for (int i = 0; i < 4000; ++i) {
    pair.add(clustered(random, random.below(12)));
    if (with_equals) pair.add(clustered(random, 0, 0));
  }
  REQUIRE(pair.graph.covered() == pair.graph.size());
  CHECK(pair.recall(queries) >= 0.99);
  CHECK(pair.recall(queries, 5) >= 0.99);
  CHECK(top(pair.graph, clustered(random, 99)).front().slot == 0);
  const Quantised beside_equals = clustered(random, 0, 0.05);
  pair.add(beside_equals);
  CHECK(top(pair.graph, beside_equals).front().slot == pair.graph.size() - 1);
}

TEST_CASE("Deleted entries are not returned, crowd out nothing, and give their memory back") {
  Random random(3);
  IndexPair pair;
  std::vector<uint32_t> kept;
  for (uint32_t slot = 0; slot < 3000; ++slot) {
    pair.add(clustered(random, slot % 10));
    if (slot % 10 == 9) kept.push_back(slot);
  }
  const size_t full = pair.graph.bytes();
  pair.graph.keep(kept);
  pair.scan.keep(kept);
  pair.graph.extend_graph(kept.size());
  CHECK(pair.recall(std::vector<Quantised>{clustered(random, 9)}) == 1);
  const std::vector<Neighbour> among_deleted = top(pair.graph, clustered(random, 0));
  REQUIRE(among_deleted.size() == 20);
  CHECK(among_deleted.front().cosine < 0.6);
  CHECK(pair.graph.bytes() < full / 5);
}

TEST_CASE("A NaN or all-zero vector is never found and finds nothing") {
  Random random(4);
  IndexPair pair;
  Quantised blank;
  quantise(std::vector<float>(64, GENERATE(0.0F, kMissing, INFINITY)), blank);
  for (int i = 0; i < 300; ++i) pair.add(i % 2 == 0 ? blank : clustered(random, 1));
  CHECK(top(pair.graph, blank).empty());
  for (const Neighbour& near : top(pair.graph, clustered(random, 2), 200)) CHECK(near.slot % 2 == 1);
  CHECK(top(pair.graph, clustered(random, 2), 200).size() == 150);
}

TEST_CASE("A restored graph takes its next inserts as the original does, and a damaged one is rebuilt") {
  Random random(5);
  HybridIndex original(0);
  HybridIndex restored(0);
  for (size_t i = 0; i < 900; ++i) {
    original.add(clustered(random, i % 7));
    restored.add(original.at(static_cast<uint32_t>(i)));
  }
  original.extend_graph(500);
  std::string snapshot = original.take_snapshot();
  const bool damaged = GENERATE(false, true);
  if (damaged) snapshot[snapshot.size() / 2] ^= 1;
  CHECK(restored.restore(snapshot, 500) == !damaged);
  original.extend_graph(400);
  restored.extend_graph(400);
  CHECK((restored.take_snapshot() == original.take_snapshot()));
}

TEST_CASE("Many threads search one graph", "[concurrent]") {
  Random random(6);
  IndexPair pair;
  for (size_t i = 0; i < 500; ++i) pair.add(clustered(random, i % 5));
  const std::vector<Quantised> queries(50, clustered(random, 1));
  std::vector<std::future<double>> searches(4);
  for (std::future<double>& search : searches)
    search = std::async(std::launch::async, [&] { return pair.recall(queries); });
  for (std::future<double>& search : searches) CHECK(search.get() == 1);
}

}  // namespace precedent::test
