#include <algorithm>
#include <vector>

#include "store/volatile_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("The model that these tests use reads merchants and known frauds, and declines") {
  const Model& model = *trained_rulebook().model;
  REQUIRE(model.fusion);
  for (const Group group : {Group::kMerchant, Group::kKnownFraud, Group::kAmount, Group::kKeys}) {
    CHECK(std::ranges::any_of(model.fusion.value_or(Fusion()).trees.shape().nodes, [&](const Trees::Node& node) {
      return node.left != 0 && model.list[node.signal].group == group;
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
      Catch::Matchers::Equals(""));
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
  CHECK_THAT(first_difference(answers_of(events), expected), Catch::Matchers::Equals(""));
}

TEST_CASE("Erasures, reissues and reloads take effect at their place in a batch") {
  std::vector<Event> events = population(7, 10, 900, true);
  const CardKey replacement = card_named("replacement");
  for (Event& event : std::span(events).subspan(400)) {
    if (event.record.charge.card == card_named("card 2")) event.record.charge.card = replacement;
  }
  const auto built_in = std::make_shared<Rulebook>(built_in_rulebook());
  events.insert(events.begin() + 700, Event::of(Event::Kind::kReload, {.author = {}, .rulebook = built_in}));
  events.insert(events.begin() + 400, Event::of(Event::Kind::kReissue, {{}, {card_named("card 2")}, {replacement}}));
  events.insert(events.begin() + 200, Event::of(Event::Kind::kErase, {{}, {card_named("card 1")}}));

  const Scratch scratch;
  const std::vector<Event> at_once = DiskRig(scratch / "at once").run(events);
  DiskRig rig(scratch / "one by one");
  std::vector<Event> one_by_one = events;
  for (Event& event : one_by_one) event = rig.run(event);
  CHECK(first_difference(answers_of(at_once), answers_of(one_by_one)).empty());
  CHECK(at_once[200].erased_charges > 10);
  CHECK(rig.store.owner(replacement) == card_named("card 2"));
  CHECK(rig.engine.rulebook().model->id == built_in->model->id);
}

}  // namespace precedent::test
