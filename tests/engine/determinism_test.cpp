#include <algorithm>
#include <catch2/catch.hpp>
#include <vector>

#include "store/volatile_store.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("Cutting off the future, or changing labels that have not arrived, changes no score") {
  for (uint64_t seed = 0; seed < rounds(3); ++seed) {
    const std::vector<Event> whole = population(seed, 30, 2000, true);
    std::vector<Event> part(whole.begin(), whole.begin() + Random(seed).between(500, 1900));
    const std::vector<double> scores = uninterrupted_scores(whole);
    const std::vector<double> expected(scores.begin(), scores.begin() + std::ssize(part));
    CHECK(uninterrupted_scores(part) == expected);
    const auto accuse = [&](int64_t arriving_from_ms) {
      for (Event& event : part) {
        if (event.record.awaited.front().arrived_ms >= arriving_from_ms)
          event.record.awaited.front().kind = FollowUp::Kind::kFraud;
      }
      return uninterrupted_scores(part);
    };
    CHECK(accuse(part.back().record.charge.time.unix_ms) == expected);
    CHECK(accuse(kStartMs) != expected);
  }
}

TEST_CASE("Threads change no score, with scans or with graphs that are searched and grown at once", "[concurrent]") {
  const StoreOptions options{.graph_from = GENERATE(size_t{0}, size_t{20'000})};
  const std::vector<Event> events = population(7, 60, 9000, true);
  CHECK(uninterrupted_scores(events, options, 3) == uninterrupted_scores(events, options, 1));
}

TEST_CASE("Neither the size of batches nor the hashing key changes a score") {
  std::vector<Event> events = population(8, 200, 9000, true);
  const std::vector<double> expected = uninterrupted_scores(events);
  VolatileStore store({});
  Engine engine({}, built_in_rulebook(), store);
  for (Event& event : events) {
    std::ranges::reverse(event.record.charge.card.bytes);
    engine.apply(event);
    store.commit();
  }
  CHECK(scores_of(events) == expected);
}

}  // namespace precedent::test
