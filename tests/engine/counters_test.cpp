#include <algorithm>
#include <set>

#include "api/input/config/config.hpp"
#include "store/maintenance/verify.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

constexpr std::string_view kThreeCounters = R"(
[[counter]]
name = "mismatches"
by = "card"
window = "1h"
where = { attributes = { cvv_check = "mismatch" } }
[[counter]]
name = "cards"
by = ["device", "merchant"]
window = "6h"
measure = "distinct"
of = "card"
[[counter]]
name = "spent"
by = "merchant"
window = "2d"
measure = "sum"
of = "amount"
)";

using Counts = std::vector<std::pair<std::string, double>>;

Rulebook counting(std::string_view text = kThreeCounters) {
  return {built_in_rulebook().model, nullptr, parse_config(text, "c.toml").policy};
}

Event reload_to(const Rulebook& rulebook) {
  return Event::of(Event::Kind::kReload, {.author = {}, .rulebook = std::make_shared<Rulebook>(rulebook)});
}

// On whole quarters of an hour, so that many lie exactly on a window's edge. Some are late.
std::vector<Event> busy_days(uint64_t seed, int count) {
  Random random(seed);
  std::vector<Event> events;
  for (int i = 0; i < count; ++i) {
    Event& event = events.emplace_back(charge_on(std::to_string(random.below(9)), 0, random.between(-5, 90) + 0.01,
                                                 random.chance(0.7) ? "big" : "small"));
    Charge& charge = event.record.charge;
    charge.time.unix_ms =
        kStartMs + int64_t{i / 3 - (random.chance(0.2) ? random.between(0, 300) : 0)} * 15 * kMinuteMs;
    charge.attributes = {{"cvv_check", random.chance(0.4) ? "Mismatch" : "match"}};
    if (random.chance(0.8)) charge.attributes.emplace_back("device", "d" + std::to_string(random.below(3)));
  }
  return events;
}

// Of the last of the events.
Counts counted_plainly(std::span<const Event> events) {
  const Charge& own = events.back().record.charge;
  double mismatches = 0;
  std::set<CardKey> cards;
  Amount spent;
  for (const Event& event : events) {
    const Charge& other = event.record.charge;
    const auto within = [&](int64_t window_ms) {
      return other.time.unix_ms > own.time.unix_ms - window_ms && other.time.unix_ms <= own.time.unix_ms;
    };
    if (within(kHourMs) && other.card == own.card && other.attribute("cvv_check") != "match") ++mismatches;
    if (within(6 * kHourMs) && other.merchant == own.merchant && other.attribute("device") == own.attribute("device"))
      cards.insert(other.card);
    if (within(2 * kDayMs) && other.merchant == own.merchant) spent.ticks += other.amount.ticks;
  }
  Counts counts{{"mismatches", mismatches}, {"cards", cards.size()}, {"spent", spent.major()}};
  if (own.attribute("device").empty()) counts.erase(counts.begin() + 1);
  return counts;
}

TEST_CASE("Counters equal a plain count of the charges, late ones too") {
  const std::vector<Event> events =
      uninterrupted(busy_days(GENERATE(range(uint64_t{0}, rounds(3))), 1500), {}, 2, counting());
  for (size_t i = 0; i < events.size(); ++i)
    REQUIRE(events[i].record.answer.counters == counted_plainly(std::span(events).first(i + 1)));
}

TEST_CASE("A new counter fills among charges and across a restart, and has no value until it is turned on") {
  const Scratch scratch;
  const std::vector<Event> events = busy_days(7, 900);
  size_t next = 600;
  for (const bool is_restart : {false, true}) {
    StoreFolder folder = take_folder(scratch / "store");
    DiskStore store(folder, {}, {.sync = false});
    Engine engine({}, is_restart ? counting() : built_in_rulebook(), store);
    const auto run = [&](Event event) {
      engine.apply(event);
      store.commit();
      return event.record.answer.counters;
    };
    if (!is_restart) std::ranges::for_each(std::span(events).first(next), run);
    if (!is_restart) run(reload_to(counting()));
    for (int step = 0; !engine.fill_counters(40) && (is_restart || step < 5); ++step) {
      run(Event::of(Event::Kind::kTurnOnCounters, {}));
      REQUIRE(run(events[next++]).empty());
    }
    REQUIRE(run(events[next++]).empty());
    if (!is_restart) continue;
    run(Event::of(Event::Kind::kTurnOnCounters, {}));
    for (; next < 800; ++next) REQUIRE(run(events[next]) == counted_plainly(std::span(events).first(next + 1)));

    // One that comes back has what it missed.
    run(reload_to(built_in_rulebook()));
    for (; next < 850; ++next) run(events[next]);
    run(reload_to(counting()));
    REQUIRE(engine.fill_counters(events.size()));
    run(Event::of(Event::Kind::kTurnOnCounters, {}));
    for (; next < events.size(); ++next)
      REQUIRE(run(events[next]) == counted_plainly(std::span(events).first(next + 1)));
  }
  CHECK(next == events.size());
}

TEST_CASE("An erased card leaves every counter, retired ones too") {
  const Scratch scratch;
  const bool retires = GENERATE(false, true);
  std::vector<Event> events = busy_days(3, 300);
  {
    DiskRig rig(scratch / "store");
    rig.run(reload_to(counting()));
    rig.run(std::span(events).first(events.size() - 1));
    if (retires) rig.run(reload_to(built_in_rulebook()));
    const CardKey other = card_named(events.back().record.charge.card == card_named("0") ? "1" : "0");
    rig.run(Event::of(Event::Kind::kErase, {{}, {other}}));
    std::erase_if(events, [&](const Event& event) { return event.record.charge.card == other; });
    if (!retires) CHECK(rig.run(events.back()).record.answer.counters == counted_plainly(events));
  }
  CHECK(verify(scratch / "store").faults.empty());
}

TEST_CASE("A counter is exact up to its stated size, and stays there beyond it") {
  const Rulebook rulebook =
      counting("[[counter]]\nname = 'n'\nby = 'merchant'\nwindow = '1d'\nmeasure = 'sum'\nof = 'amount'");
  ReferenceStore store;
  CounterTracker counters({}, store);
  counters.adopt(rulebook.policy.counters);
  Record record = charge_on("card", 0, 1).record;
  Lookups lookups;
  size_t wrong = 0;
  for (record.sequence = 1; record.sequence < Counter::kExactCharges * 13 / 10;
       ++record.sequence, ++record.charge.time.unix_ms) {
    counters.measure(record, Rates({}, 0), 0, Learners::kAll, lookups, nullptr);
    wrong += static_cast<size_t>(lookups.counters[0] !=
                                 static_cast<double>(std::min<size_t>(record.sequence, Counter::kExactCharges)));
  }
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace precedent::test
