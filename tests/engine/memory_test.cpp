#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>

#include "engine/base/text.hpp"
#include "store/volatile_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

using Follow = FollowUp::Kind;

Event jewellery(double day, std::string_view card = "a") { return charge_on(card, day, 1800, "jeweller", "5944"); }

Rulebook declining_above(double score) {
  Model model = Model::built_in(false);
  model.thresholds = {score, score, true};
  return {std::make_shared<Model>(model)};
}

bool gives_reason(const Answer& answer, std::string_view words) {
  return std::ranges::any_of(answer.reasons,
                             [&](const std::string& reason) { return reason.find(words) != std::string::npos; });
}

}  // namespace

TEST_CASE("A usual charge is approved and cites its precedents, and an odd one says why") {
  MemoryRig rig;
  rig.build_habits("a");
  const Answer usual = rig.dry_run(charge_on("a", 60.35, 4.3, "cafe", "5814"));
  CHECK(usual.score < 5);
  CHECK(usual.similarity > 0.99);
  CHECK(usual.precedents.size() == 3);
  const Answer odd = rig.dry_run(jewellery(60.1));
  CHECK(odd.decision == Decision::kReview);
  CHECK(gives_reason(odd, "times this card's usual amount"));
}

TEST_CASE("Twenty repeats within a day do not lower a score") {
  MemoryRig rig;
  rig.build_habits("a");
  const double first = rig.answer(jewellery(60.1)).score;
  REQUIRE(first > 20);
  for (int repeat = 1; repeat <= 20; ++repeat) CHECK(rig.answer(jewellery(60.1 + 0.045 * repeat)).score >= first);
}

TEST_CASE("A declined charge vouches for nothing until it is confirmed genuine") {
  MemoryRig rig({}, declining_above(20));
  rig.build_habits("a");
  const Event first = rig.run(jewellery(60.1));
  for (int day = 61; day <= 90; ++day) {
    const Answer again = rig.answer(jewellery(day + 0.1));
    CHECK(again.decision == Decision::kDecline);
    CHECK(again.similarity == first.record.answer.similarity);
  }
  rig.run(follow_up_of(first, Follow::kGenuine));
  CHECK(rig.dry_run(jewellery(91.1)).decision == Decision::kApprove);
}

TEST_CASE("The issuer's outcome overrides the decision") {
  MemoryRig rig;
  rig.build_habits("a");
  const Event charge = rig.run(jewellery(60.1));
  const auto vouches = [&](Follow outcome) {
    rig.run(follow_up_of(charge, outcome));
    return rig.dry_run(jewellery(70.1)).precedents.front().sequence == charge.record.sequence;
  };
  CHECK_FALSE(vouches(Follow::kDeclined));
  CHECK(vouches(Follow::kApproved));
  CHECK_FALSE(vouches(Follow::kReversed));
  CHECK(vouches(Follow::kCleared));
}

TEST_CASE("A new habit that is let through stops alerting within two weeks, or at once when it is labelled") {
  const double every_days = GENERATE(1, 2, 3);
  MemoryRig rig;
  rig.build_habits("a");
  const Event first = rig.run(jewellery(60.1));
  REQUIRE(first.record.answer.decision == Decision::kReview);
  SECTION("left alone") {
    for (int i = 1; i * every_days < 20; ++i) {
      const Answer answer = rig.answer(jewellery(60.1 + i * every_days));
      if (i * every_days >= 14) CHECK(answer.decision == Decision::kApprove);
    }
  }
  SECTION("labelled genuine") {
    rig.run(follow_up_of(first, Follow::kGenuine));
    CHECK(rig.answer(jewellery(60.2)).decision == Decision::kApprove);
  }
}

TEST_CASE("A fraud label unlearns a charge exactly, and a correction restores it") {
  MemoryRig with;
  MemoryRig without;
  with.build_habits("a");
  without.build_habits("a");
  const Event fraud = with.run(jewellery(60.1));
  const Answer learned = with.dry_run(jewellery(70.1));
  with.run(follow_up_of(fraud, Follow::kFraud));
  for (const Event& later : {jewellery(70.1), charge_on("a", 70.5, 300)}) {
    CHECK(with.dry_run(later).similarity == without.dry_run(later).similarity);
    CHECK(with.dry_run(later).signals[Signal::kAmountRatio] == without.dry_run(later).signals[Signal::kAmountRatio]);
  }
  CHECK(with.dry_run(jewellery(70.1)).similarity < learned.similarity);
  CHECK(with.run(follow_up_of(fraud, Follow::kFraud)).status == Event::Status::kRepeated);
  with.run(follow_up_of(fraud, Follow::kUnknown));
  CHECK(with.dry_run(jewellery(70.1)).score == learned.score);
}

TEST_CASE("A charge like a known fraud on another card says so, and cites it") {
  MemoryRig rig;
  rig.build_habits("a");
  rig.build_habits("b");
  const Event fraud = rig.run(jewellery(60.1));
  rig.run(follow_up_of(fraud, Follow::kFraud));
  const Answer answer = rig.dry_run(jewellery(61.1, "b"));
  REQUIRE(answer.similar_frauds.size() == 1);
  CHECK(answer.similar_frauds.front().sequence == fraud.record.sequence);
  CHECK(gives_reason(answer, "resembles 1 confirmed fraud on other cards"));
  CHECK(answer.signals[Signal::kMerchantRun] == 1);
}

TEST_CASE("A new card borrows the cohort's past, and a seldom-used one still gets its own") {
  MemoryRig rig;
  CHECK(rig.dry_run(charge_on("new", 0, 40)).baseline == Baseline::kNone);
  rig.build_habits("a");
  CHECK(rig.answer(charge_on("new", 61.7, 40)).baseline == Baseline::kCohort);
  CHECK(rig.answer(charge_on("new", 200.35, 4, "cafe", "5814")).baseline == Baseline::kCard);
}

TEST_CASE("A new branch of a chain that the card uses surprises less than an unrelated merchant") {
  MemoryRig rig;
  const auto at = [](double day, const char* name) {
    Event event = charge_on("a", day, 40, "");
    event.record.charge.merchant_name = name;
    return event;
  };
  for (int day = 0; day < 30; ++day) rig.run(at(day, "SHELL KINGS 587"));
  CHECK(rig.dry_run(at(30, "Shell Kings 112")).score < rig.dry_run(at(30, "Travelodge Central")).score - 1);
}

TEST_CASE("Refunds and zero-amount checks are scored and are not spending") {
  MemoryRig rig;
  rig.build_habits("a");
  const Answer before = rig.dry_run(charge_on("a", 70.5, 900));
  CHECK(rig.answer(charge_on("a", 60.5, -900)).baseline == Baseline::kCard);
  CHECK(rig.answer(charge_on("a", 60.6, 0)).baseline == Baseline::kCard);
  const Answer after = rig.dry_run(charge_on("a", 70.5, 900));
  CHECK(after.similarity == before.similarity);
  CHECK(after.signals[Signal::kAmountRatio] == before.signals[Signal::kAmountRatio]);
}

TEST_CASE("A late charge is judged on what preceded it") {
  MemoryRig rig;
  rig.build_habits("a");
  const Answer on_time = rig.dry_run(jewellery(60.1));
  for (int day = 61; day < 70; ++day) rig.run(jewellery(day));
  CHECK(rig.answer(jewellery(60.1)).score == on_time.score);
}

TEST_CASE("A flood of attempts neither evicts a card's history nor becomes its habits") {
  Settings settings;
  settings.limits.max_charges = 2000;
  MemoryRig calm(settings);
  calm.build_habits("a");
  VolatileStore store({});
  Engine engine(settings, built_in_rulebook(), store);
  std::vector<Event> events;
  for (int day = 0; day < 60; ++day) {
    events.push_back(charge_on("a", day + 0.35, 4 + day % 3 * 0.3, "cafe", "5814"));
    events.push_back(charge_on("a", day + 0.75, 35 + day % 7 * 3));
  }
  const bool labelled = GENERATE(false, true);
  const double days = GENERATE(0.04, 3.0);
  for (int i = 0; i < 6000; ++i) {
    Event& attempt = events.emplace_back(charge_on("a", 60 + days * i / 6000, 1, "tester"));
    if (labelled) attempt.record.awaited = {{Follow::kFraud, kStartMs + 70 * kDayMs}};
  }
  events.push_back(charge_on("b", 71, 5));
  engine.apply(events);
  engine.catch_up();
  CHECK(events[130].record.answer.decision == Decision::kReview);
  CHECK(store.cohort().size() < 400);
  CHECK(store.known_frauds().size() < 200);

  Event usual = charge_on("a", 120.75, 41);
  const Answer before = calm.dry_run(usual);
  engine.apply(usual);
  const Answer& after = usual.record.answer;
  CHECK(after.similarity == before.similarity);
  CHECK(after.signals[Signal::kAmountRatio] == Approx(before.signals[Signal::kAmountRatio]).margin(labelled ? 0 : 0.5));
  CHECK(after.score < 3);
}

TEST_CASE("A card that is always busy is not taken for a flood") {
  VolatileStore store({});
  std::vector<Event> events(6000);
  for (int i = 0; i < 6000; ++i) events[i] = charge_on("a", i / 600.0, 20 + i % 7);
  Engine({}, built_in_rulebook(), store).apply(events);
  CHECK(events.back().record.answer.score < 10);
}

TEST_CASE("A new card is not declined for good, unless fraud is confirmed on it") {
  MemoryRig rig({}, declining_above(-1));
  const Event first = rig.run(charge_on("new", 0, 40));
  for (int day = 1; day <= 7; ++day) CHECK(rig.answer(charge_on("new", day, 40)).decision == Decision::kDecline);
  CHECK(rig.dry_run(charge_on("new", 8, 40)).decision == Decision::kReview);
  rig.run(follow_up_of(first, Follow::kFraud));
  CHECK(rig.dry_run(charge_on("new", 8, 40)).decision == Decision::kDecline);
}

TEST_CASE("Identical charges by the thousand make no score explode") {
  MemoryRig rig;
  for (int day = 0; day < 500; ++day) rig.run(charge_on("a", day, 9.99));
  CHECK(rig.dry_run(charge_on("a", 500, 9.99)).score < 3);
  CHECK(rig.dry_run(charge_on("a", 500, 10.49)).score < 5);
}

TEST_CASE("A charge in person on another continent, an hour after one at home, is impossible") {
  MemoryRig rig;
  const auto at = [](double day, Place place) {
    Event event = charge_on("a", day, 40);
    event.record.charge.place = place;
    return event;
  };
  constexpr Place kChicago{41'880'000, -87'630'000};
  constexpr Place kTokyo{35'680'000, 139'690'000};
  for (int day = 0; day <= 30; ++day) rig.run(at(day, kChicago));
  CHECK(gives_reason(rig.dry_run(at(30.04, kTokyo)), "km from a charge made in person"));
  CHECK(rig.dry_run(at(31, kTokyo)).decision == Decision::kApprove);
}

}  // namespace precedent::test
