#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/errors.hpp"
#include "store/disk/alert_queue.hpp"
#include "store/format/keys.hpp"
#include "store/maintenance/purge.hpp"
#include "store/maintenance/verify.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

size_t count_keys(const Database& database, std::string_view prefix = "") {
  size_t count = 0;
  database.scan(prefix, [&](std::string_view /*key*/, std::string_view /*value*/) { return ++count > 0; });
  return count;
}

std::string first_key_of(const Database& database, std::string_view card, keys::Part part) {
  std::string found;
  database.scan(keys::part(keys::space(card_named(card)), part), [&](std::string_view key, std::string_view /*value*/) {
    found = key;
    return false;
  });
  return found;
}

}  // namespace

TEST_CASE("Reopening changes no later answer, at any retention") {
  const StoreOptions options{.graph_from = GENERATE(size_t{0}, size_t{60}, size_t{20'000}), .cache_bytes = 200'000};
  // The shortest is less than the labels take to arrive.
  Settings settings;
  if (const int64_t days = GENERATE(0, 30, 3); days > 0) settings.limits = {days * kDayMs, 40};
  const std::vector<Event> events = population(1, 25, 5000, true);
  const Scratch scratch;
  std::vector<std::string> answers;
  for (size_t start = 0; start < events.size(); start += 500) {
    // Only the first run is given the limits.
    DiskRig rig(scratch / "store", options, start == 0 ? settings : Settings());
    std::ranges::move(answers_of(rig.run(std::span(events).subspan(start, 500))), std::back_inserter(answers));
  }
  CHECK_THAT(first_difference(answers, answers_of(uninterrupted(events, options, 1, trained_rulebook(), settings))),
             Catch::Matchers::Equals(""));
  CHECK(verify(scratch / "store").faults.empty());
}

TEST_CASE("Cards that several threads load give the same answers", "[concurrent]") {
  const std::vector<Event> events = population(9, 200, 3000, true);
  const Scratch scratch;
  DiskRig rig(scratch / "store", {.cache_bytes = 0});
  Engine engine({}, trained_rulebook(), rig.store, 3);
  std::vector<Event> done = events;
  for (size_t start = 0; start < done.size(); start += 100) {
    engine.apply(std::span(done).subspan(start, 100));
    rig.store.commit();
  }
  CHECK(rig.store.cache_figures().misses > 2000);
  CHECK_THAT(first_difference(answers_of(done), answers_of(uninterrupted(events))), Catch::Matchers::Equals(""));
}

TEST_CASE("A backlog of labels is taken a few with each charge, and fetches no card for a genuine one") {
  constexpr size_t kWaiting = 2 * Engine::kStepCharges + 1000;
  std::vector<Event> events = population(10, 300, kWaiting, true);
  for (Event& event : events) event.record.awaited.front().arrived_ms = kStartMs + 121 * kDayMs;
  const Scratch scratch;
  DiskRig rig(scratch / "store", {.cache_bytes = 0});
  std::vector<Event> done = rig.run(events);
  const uint64_t fetched = rig.store.cache_figures().misses;
  for (size_t later = 0; later < 10; ++later) {
    done.push_back(rig.run(events.emplace_back(charge_on("card 0", 122, 400, "shop 41"))));
    CHECK(count_keys(rig.store.database(), keys::kDue) ==
          kWaiting - Progress::kMostArrivalsAtOnce - later * Progress::kArrivalsPerCharge);
  }
  CHECK(rig.store.cache_figures().misses - fetched < 40);
  CHECK_THAT(first_difference(answers_of(done), answers_of(uninterrupted(events))), Catch::Matchers::Equals(""));
  rig.engine.catch_up();
  CHECK(count_keys(rig.store.database(), keys::kDue) == 0);
}

TEST_CASE("Damage to a snapshot is mended, and any other is reported and never scored") {
  const Scratch scratch;
  const StoreOptions graphs{.graph_from = 0};
  const std::vector<Event> events = population(2, 1, 301);
  const keys::Part part = GENERATE(keys::Part::kGraph, keys::Part::kEntry, keys::Part::kRecord);
  {
    DiskRig rig(scratch / "store", graphs);
    rig.run(std::span(events).first(300));
    const std::string key = first_key_of(rig.store.database(), "card 0", part);
    REQUIRE_FALSE(key.empty());
    rig.store.database().put(key, "these are not the bytes that were written");
    rig.store.commit();
  }
  const VerifyResult verdict = verify(scratch / "store");
  DiskRig rig(scratch / "store", graphs);
  CHECK(verdict.faults.empty() == (part == keys::Part::kGraph));
  if (part == keys::Part::kGraph) {
    CHECK(verdict.damaged_graphs == 1);
    CHECK(whole_answer(rig.run(events.back()).record.answer) == answers_of(uninterrupted(events, graphs)).back());
    CHECK(rig.store.cache_figures().rebuilt_graphs == 1);
  } else {
    CHECK(rig.run(part == keys::Part::kEntry ? events.back() : events.front()).status == Event::Status::kDamaged);
    CHECK(rig.store.database().health().damaged_places == 1);
    CHECK(rig.run(charge_on("another", 121, 5)).status == Event::Status::kDone);
  }
}

TEST_CASE("Under steady traffic the store levels off, and ids last as long as the retention") {
  const Scratch scratch;
  Settings settings;
  settings.limits.retention_ms = 14 * kDayMs;
  DiskRig rig(scratch / "store", {}, settings);
  const std::vector<Event> events = population(3, 40, 12'000);
  rig.run(std::span(events).first(4200));
  const size_t early = count_keys(rig.store.database());
  rig.run(std::span(events).subspan(4200));
  CHECK(count_keys(rig.store.database()) < early * 5 / 4);
  CHECK_FALSE(rig.store.find(events[9000].record.charge.id));
  CHECK(rig.run(events[10'700]).status == Event::Status::kRepeated);
  CHECK(verify(scratch / "store").faults.empty());
}

TEST_CASE("A card's memory is capped, and its ids outlast the cap") {
  const Scratch scratch;
  Settings settings;
  settings.limits.max_charges = 40;
  DiskRig rig(scratch / "store", {}, settings);
  const std::vector<Event> events = population(4, 1, 400);
  rig.run(events);
  CHECK(rig.store.memory(card_named("card 0")).size() <= 50);
  CHECK(rig.run(events.front()).status == Event::Status::kRepeated);
}

TEST_CASE("The cache stays within its bytes") {
  const Scratch scratch;
  DiskRig rig(scratch / "store", {.cache_bytes = 100'000});
  rig.run(population(5, 500, 3000));
  CHECK(rig.store.cache_figures().bytes <= 100'000);
  CHECK(rig.store.cache_figures().cards > 10);
}

TEST_CASE("After mass erasure only tombstones are left, and the files shrink") {
  const Scratch scratch;
  DiskRig rig(scratch / "store");
  rig.run(population(6, 50, 5000, true));
  rig.store.database().flush();
  const uint64_t full = rig.store.database().disk_bytes();
  size_t erased = 0;
  for (int card = 0; card < 50; ++card)
    erased += rig.store.erase({card_named("card " + std::to_string(card))}, {"test", kStartMs});
  rig.store.commit();
  purge_erasures(rig.store);
  CHECK(erased == 5000);
  for (const std::string_view prefix : {keys::kCards, keys::kShared, keys::kQueue, keys::kDue, keys::kUnpurged})
    CHECK(count_keys(rig.store.database(), prefix) == 0);
  CHECK(rig.store.database().disk_bytes() < full / 3);
  CHECK(rig.store.cache_figures().bytes < 100'000);
}

TEST_CASE("A reissued card has the old one's memory, and erasing either erases both") {
  const Scratch scratch;
  DiskRig rig(scratch / "store");
  rig.run(population(7, 2, 300));
  Event on_old = charge_on("card 0", 121, 30);
  on_old.kind = Event::Kind::kDryRun;
  const double expected = rig.run(on_old).record.answer.score;
  CHECK_FALSE(rig.store.reissue({card_named("card 0")}, {card_named("card 1")}, {"test"}));
  REQUIRE(rig.store.reissue({card_named("card 0")}, {card_named("new")}, {"test"}));
  CHECK(rig.run(charge_on("new", 121, 30)).record.answer.score == expected);
  CHECK(rig.store.erase({card_named("new")}, {"test", kStartMs}) > 100);
  CHECK(rig.store.memory(card_named("card 0")).size() == 0);
  CHECK(rig.store.owner(card_named("new")) == card_named("new"));
}

TEST_CASE("Pages of alerts hold each open alert once, in order, and a page reads no more than it returns") {
  const Scratch scratch;
  DiskRig rig(scratch / "store");
  std::vector<Event> events = population(8, 30, 4000, true);
  for (size_t i = 1000; i < events.size(); i += 40) events[i].record.charge.amount.ticks *= 500;
  for (Event& event : events) event.record.awaited.clear();
  events = rig.run(events);
  std::erase_if(events, [](const Event& event) { return event.record.answer.decision == Decision::kApprove; });
  std::vector<double> expected = scores_of(events);
  std::ranges::sort(expected, std::greater<>());
  REQUIRE(expected.size() > 30);
  std::vector<double> listed;
  AlertQuery query{.cursor = "", .limit = 7};
  do {
    const auto take = [&](Stamp stamp, std::string_view /*cursor*/) {
      listed.push_back(rig.store.records().at(stamp).value_or(Record()).answer.score);
      return true;
    };
    query.cursor = list_alerts(rig.store.database(), query, take).cursor;
  } while (!query.cursor.empty());
  CHECK(listed == expected);
}

}  // namespace precedent::test
