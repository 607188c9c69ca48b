#include <algorithm>
#include <catch2/catch.hpp>
#include <vector>

#include "store/volatile_store.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("The model that these tests use reads merchants and known frauds, and declines") {
  const Model& model = *trained_rulebook().model;
  REQUIRE(model.fusion);
  for (const Group group : {Group::kMerchant, Group::kKnownFraud, Group::kAmount}) {
    CHECK(std::ranges::any_of(model.fusion.value_or(Fusion()).trees.shape().nodes, [&](const Trees::Node& node) {
      return node.left != 0 && info(node.signal).group == group;
    }));
  }
  const std::vector<Event> done = uninterrupted(population(0, 30, 2000, true));
  for (const Decision decision : {Decision::kApprove, Decision::kReview, Decision::kDecline})
    CHECK(std::ranges::any_of(done, [&](const Event& event) { return event.record.answer.decision == decision; }));
  CHECK(std::ranges::any_of(done, [](const Event& event) { return !event.record.answer.similar_frauds.empty(); }));
}

TEST_CASE("Cutting off the future, or changing labels that have not arrived, changes no answer") {
  for (uint64_t seed = 0; seed < rounds(3); ++seed) {
    const std::vector<Event> whole = population(seed, 30, 2000, true);
    std::vector<Event> part(whole.begin(), whole.begin() + Random(seed).between(500, 1900));
    std::vector<std::string> expected = answers_of(uninterrupted(whole));
    expected.resize(part.size());
    CHECK(first_difference(answers_of(uninterrupted(part)), expected).empty());

    const auto turn_labels = [&](int64_t arriving_from_ms) {
      for (Event& event : part) {
        FollowUp& label = event.record.awaited.front();
        if (label.arrived_ms >= arriving_from_ms)
          label.kind = label.kind == FollowUp::Kind::kFraud ? FollowUp::Kind::kGenuine : FollowUp::Kind::kFraud;
      }
      return first_difference(answers_of(uninterrupted(part)), expected);
    };
    CHECK(turn_labels(part.back().record.charge.time.unix_ms).empty());
    CHECK_FALSE(turn_labels(kStartMs).empty());
  }
}

TEST_CASE("Threads change no answer, with scans or with graphs that are searched and grown at once", "[concurrent]") {
  const StoreOptions options{.graph_from = GENERATE(size_t{0}, size_t{20'000})};
  const std::vector<Event> events = population(7, 60, 9000, true);
  CHECK_THAT(
      first_difference(answers_of(uninterrupted(events, options, 3)), answers_of(uninterrupted(events, options, 1))),
      Catch::Equals(""));
}

TEST_CASE("Neither the size of batches nor the hashing key changes an answer") {
  std::vector<Event> events = population(8, 200, 9000, true);
  // Labels come due by the hundred, and some charges are in another currency.
  for (size_t i = 0; i < events.size(); ++i) {
    int64_t& arrived_ms = events[i].record.awaited.front().arrived_ms;
    arrived_ms += 10 * kDayMs - arrived_ms % (10 * kDayMs);
    if (i % 50 == 49) events[i].record.charge.currency = i < 3000 ? "JPY" : "EUR";
  }
  const std::vector<std::string> expected = answers_of(uninterrupted(events));
  VolatileStore store({});
  Engine engine({}, trained_rulebook(), store);
  for (Event& event : events) {
    std::ranges::reverse(event.record.charge.card.bytes);
    engine.apply(event);
    store.commit();
  }
  CHECK_THAT(first_difference(answers_of(events), expected), Catch::Equals(""));
}

}  // namespace precedent::test
