#include <algorithm>
#include <set>
#include <vector>

#include "engine/recall/key_memory.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

Event on_device(std::string_view card, double day, const std::string& device, double amount = 30) {
  Event event = charge_on(card, day, amount, "shop " + std::string(card));
  event.record.charge.attributes = {{"device", device}};
  return event;
}

float signal_of(const Engine& engine, const Answer& answer, std::string_view name) {
  return answer.signals.at(engine.signals().find(name).value_or(SIZE_MAX));
}

// The latest rows, each with whether its card has an earlier one among them.
std::vector<std::tuple<Stamp, uint64_t, uint32_t, uint32_t>> latest_rows(const KeyMemory& memory, size_t count) {
  std::vector<std::tuple<Stamp, uint64_t, uint32_t, uint32_t>> rows;
  rows.reserve(count);
  for (size_t row = memory.size() - count; row < memory.size(); ++row)
    rows.emplace_back(memory.stamp(row), memory.cards()[row], memory.cell(row, Attempt::kAmount),
                      memory.back()[row] <= rows.size() ? memory.back()[row] : 0);
  return rows;
}

void check_counts(const KeyMemory& memory, Random& random) {
  const size_t until = random.below(memory.size() + 1);
  const size_t from = random.below(until + 1);
  const std::span<const uint64_t> cards = memory.cards().first(until).subspan(from);
  REQUIRE(memory.count_cards(from, until) == std::set(cards.begin(), cards.end()).size());
  size_t frauds = 0;
  for (size_t row = from; row < until; ++row) frauds += memory.cell(row, Attempt::kFlags) & Attempt::kFraud;
  REQUIRE(memory.count_flagged(Attempt::kFraud, from, until) == frauds);
}

// Sixty charges a day at one merchant, of many kinds. Some come late.
std::vector<Event> at_one_merchant(int count) {
  Random random(3);
  std::vector<Event> events;
  for (int i = 0; i < count; ++i) {
    const double day = i / 60.0 - (random.chance(0.01) ? 5 : 0);
    Charge& charge = events
                         .emplace_back(charge_on(std::to_string(random.below(200)), day,
                                                 std::ceil(20 * std::exp(random.normal())), "market"))
                         .record.charge;
    charge.category = std::to_string(random.below(1 + random.below(30)));
  }
  return events;
}

}  // namespace

TEST_CASE(
    "A key's memory is bounded, and its latest attempts are the same in any order, merged from parts, or after a "
    "removal") {
  constexpr size_t kKept = 100;
  for (uint64_t seed = 0; seed < rounds(20); ++seed) {
    Random random(seed);
    std::vector<Attempt> attempts;
    attempts.reserve(200);
    // Some cards share their lowest byte.
    for (uint32_t i = 0; i < 200; ++i)
      attempts.push_back({random.between(0, 60) * kHourMs, i, 64 * random.below(30), {0, i % 5}});
    KeyMemory whole;
    for (const Attempt& attempt : attempts) {
      whole.add(attempt, kKept);
      REQUIRE(whole.size() <= kKept + kKept / 4);
      whole.set_flag(random.below(whole.size()), Attempt::kFraud, random.chance(0.5));
      check_counts(whole, random);
    }
    random.shuffle(attempts);
    std::array<KeyMemory, 2> parts;
    for (const Attempt& attempt : attempts) parts.at(random.below(2)).add(attempt, kKept);
    parts[0].merge(parts[1], kKept);
    parts[0].merge(parts[1], kKept);
    CHECK(latest_rows(parts[0], kKept) == latest_rows(whole, kKept));

    const Attempt extra{random.between(0, 60) * kHourMs, 1000, 64, {0, 7}};
    whole.add(extra, 2 * kKept);
    whole.remove({extra.time_ms, extra.sequence});
    CHECK(latest_rows(whole, kKept) == latest_rows(parts[0], kKept));
    for (int i = 0; i < 20; ++i) check_counts(whole, random);
  }
}

TEST_CASE("A busy key's graph finds what its scan does, and is the same after a restart") {
  CHECK(KeyMemory::kKeptOnKey > StoreOptions().graph_from);
  const std::vector<Event> events = at_one_merchant(3000);
  StoreOptions graphs;
  graphs.graph_from = 300;
  const std::vector<Event> by_scan = uninterrupted(events);
  const std::vector<Event> by_graph = uninterrupted(events, graphs);
  const Scratch scratch;
  size_t far = 0;
  size_t missed = 0;
  size_t counted_otherwise = 0;
  for (size_t start = 0; start < events.size(); start += 500) {
    DiskRig rig(scratch / "store", graphs);
    const std::vector<Event> restarted = rig.run(std::span(events).subspan(start, 500));
    for (size_t i = std::max<size_t>(start, 600); i < start + 500; ++i) {
      const auto of = [&](const Event& event, std::string_view name) {
        return signal_of(rig.engine, event.record.answer, name);
      };
      for (const std::string_view name : {"merchant.distance", "merchant.equal_share"})
        REQUIRE(of(restarted[i - start], name) == of(by_graph[i], name));
      REQUIRE(of(by_graph[i], "merchant.distance") >= of(by_scan[i], "merchant.distance"));
      far += static_cast<size_t>(of(by_scan[i], "merchant.distance") > 0);
      missed +=
          static_cast<size_t>(of(by_scan[i], "merchant.distance") == 0 && of(by_graph[i], "merchant.distance") > 0);
      counted_otherwise +=
          static_cast<size_t>(of(by_scan[i], "merchant.equal_share") != of(by_graph[i], "merchant.equal_share"));
    }
  }
  CHECK(far > 50);
  CHECK(missed <= 3);
  CHECK(counted_otherwise > 50);  // The graph was used.
}

TEST_CASE("A key's windows are exact to the second, count zero-amount checks, and hold nothing later") {
  MemoryRig rig;
  Random random(1);
  std::vector<std::pair<int64_t, std::string>> earlier;
  for (int i = 0; i < 600; ++i) {
    // Some come late.
    const double day = i / 150.0 - (random.chance(0.2) ? random.uniform(0, 2) : 0);
    const std::string card = std::to_string(random.below(90));
    const Event done = rig.run(on_device(card, day, "kiosk", random.chance(0.3) ? 0 : 30));
    const int64_t time_ms = done.record.charge.time.unix_ms;
    earlier.emplace_back(time_ms, card);
    for (const auto& [window, span_ms] : {std::pair<std::string, int64_t>("1h", kHourMs), {"1d", kDayMs}}) {
      std::multiset<std::string> cards;
      for (const auto& [at_ms, other] : earlier) {
        if (at_ms <= time_ms && at_ms > time_ms - span_ms) cards.insert(other);
      }
      REQUIRE(signal_of(rig.engine, done.record.answer, "device.attempts_" + window) ==
              static_cast<float>(cards.size()));
      REQUIRE(signal_of(rig.engine, done.record.answer, "device.cards_" + window) ==
              static_cast<float>(std::set(cards.begin(), cards.end()).size()));
    }
  }
}

TEST_CASE("Unknown cards tried from one device are alerted from the tenth on, with any model") {
  MemoryRig rig({}, GENERATE(built_in_rulebook(), trained_rulebook()));
  for (int i = 1; i <= 200; ++i) {
    const Answer answer = rig.answer(on_device("stolen " + std::to_string(i), i / 2000.0, "script", 1));
    if (i < 10) continue;
    REQUIRE(answer.decision != Decision::kApprove);
    REQUIRE(std::ranges::any_of(answer.reasons, [&](const std::string& reason) {
      return reason.starts_with("this device was used on " + std::to_string(i) + " cards");
    }));
  }
}

TEST_CASE("A device column that holds kinds of device makes no crowd") {
  MemoryRig rig;
  for (int i = 0; i < 200; ++i)
    REQUIRE(rig.answer(on_device(std::to_string(i), i / 2000.0, i % 3 == 0 ? "web" : "iPhone 14"))
                .signals.or_zero(Signal::kCrowd) < 6);
}

TEST_CASE("Nor does one with a long tail of kinds, from the first charge") {
  MemoryRig rig;
  Random random(static_cast<uint64_t>(GENERATE(range(0, 10))));
  for (int i = 0; i < 300; ++i) {
    const auto kind = static_cast<int>(std::exp(random.uniform(0, std::log(40.0))));
    REQUIRE(rig.answer(on_device(std::to_string(i), i / 2000.0, "model " + std::to_string(kind))).score < 30);
  }
}

TEST_CASE("A terminal that reads many cards is no crowd") {
  MemoryRig rig;
  for (int i = 0; i < 50; ++i) {
    Event event = on_device(std::to_string(i), i / 2000.0, "kiosk");
    event.record.charge.attributes.emplace_back("entry_mode", "contactless");
    REQUIRE(rig.answer(event).decision == Decision::kApprove);
  }
}

TEST_CASE("A placeholder is no device, and one ring does not hide the next") {
  MemoryRig rig;
  int card = 0;
  const auto last_of_twelve = [&](const std::string& device) {
    for (int i = 0; i < 11; ++i) rig.run(on_device(std::to_string(++card), 1, device));
    return rig.answer(on_device(std::to_string(++card), 1, device)).decision;
  };
  for (const char* device : {"Unknown", "0000-0000", "app-****************"})
    CHECK(last_of_twelve(device) == Decision::kApprove);
  for (const char* device : {"first", "second", "third", "d4"}) CHECK(last_of_twelve(device) == Decision::kReview);
}

TEST_CASE("A fraud label reaches the charge's keys, and its withdrawal leaves no trace") {
  MemoryRig rig;
  rig.build_habits("victim");
  const Event stolen = rig.run(on_device("victim", 61, "thief's"));
  const auto probe = [&] { return rig.dry_run(on_device("other", 62, "thief's")); };
  const Answer before = probe();
  rig.run(follow_up_of(stolen, FollowUp::Kind::kFraud));
  CHECK(signal_of(rig.engine, probe(), "device.frauds") == 1);
  rig.run(follow_up_of(stolen, FollowUp::Kind::kGenuine));
  CHECK(whole_answer(probe()) == whole_answer(before));
}

TEST_CASE("A flood on a card does not push out what its columns knew") {
  MemoryRig rig;
  for (int day = 0; day < 20; ++day) rig.run(on_device("card", day, "phone"));
  for (int i = 0; i < 3000; ++i) rig.run(on_device("card", 20 + i / 6000.0, "script " + std::to_string(i), 1));
  CHECK(signal_of(rig.engine, rig.dry_run(on_device("card", 25, "phone")), "device.uses") == 20);
}

TEST_CASE("Keys' memories are filled again from the store when the columns change, and lose an erased card") {
  const Scratch scratch;
  const std::vector<Event> events = population(2, 20, 900);
  Settings fewer;
  std::erase_if(fewer.attributes, [](const AttributeSpec& spec) { return spec.name == "device"; });
  DiskRig(scratch / "late", {}, fewer).run(events);
  DiskRig late(scratch / "late");
  DiskRig always(scratch / "always");
  always.run(events);
  Event probe = on_device("card 1", 121, "device 0");
  probe.kind = Event::Kind::kDryRun;
  const auto of = [&](DiskRig& rig, std::string_view name) {
    return signal_of(rig.engine, rig.run(probe).record.answer, name);
  };
  REQUIRE(of(always, "device.older_cards") == 2);
  for (const std::string_view name : {"device.older_cards", "device.attempts_30d", "device.uses", "card.oddness"})
    CHECK(of(late, name) == of(always, name));
  late.run(Event::of(Event::Kind::kErase, {.author = {"test", 0}, .card = {card_named("card 0")}}));
  CHECK(of(late, "device.older_cards") == 1);
}

}  // namespace precedent::test
