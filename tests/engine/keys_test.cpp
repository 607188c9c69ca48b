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

// Each row, with whether its card has an earlier one.
std::vector<std::tuple<KeyMemory::Stamp, uint64_t, uint32_t, uint32_t>> rows_of(const KeyMemory& memory) {
  std::vector<std::tuple<KeyMemory::Stamp, uint64_t, uint32_t, uint32_t>> rows;
  rows.reserve(memory.size());
  for (size_t row = 0; row < memory.size(); ++row)
    rows.emplace_back(memory.stamp(row), memory.cards()[row], memory.cell(row, Attempt::kAmount),
                      memory.back()[row] <= row ? memory.back()[row] : 0);
  return rows;
}

}  // namespace

TEST_CASE("A key's memory is bounded, and is the same in any order, merged from parts, or after a removal") {
  constexpr size_t kMost = 100;
  for (uint64_t seed = 0; seed < rounds(20); ++seed) {
    Random random(seed);
    std::vector<Attempt> attempts;
    for (uint32_t i = 0; i < 150; ++i)
      attempts.push_back({random.between(0, 60) * kHourMs, i, random.below(12), {0, i % 5}});
    KeyMemory whole;
    for (const Attempt& attempt : attempts) whole.add(attempt, kMost);
    CHECK(whole.size() == kMost);
    random.shuffle(attempts);
    std::array<KeyMemory, 2> parts;
    for (const Attempt& attempt : attempts) parts.at(random.below(2)).add(attempt, kMost);
    parts[0].merge(parts[1], kMost);
    parts[0].merge(parts[1], kMost);
    CHECK(rows_of(parts[0]) == rows_of(whole));

    const Attempt extra{random.between(0, 60) * kHourMs, 1000, 3, {0, 7}};
    whole.add(extra, kMost + 1);
    whole.remove({extra.time_ms, extra.sequence});
    CHECK(rows_of(whole) == rows_of(parts[0]));
  }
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
    REQUIRE(rig.answer(on_device(std::to_string(i), i / 2000.0, i % 3 == 0 ? "desktop" : "mobile"))
                .signals.or_zero(Signal::kCrowd) < 6);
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
  for (const char* device : {"d1", "d2", "d3"}) CHECK(last_of_twelve(device) == Decision::kReview);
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
