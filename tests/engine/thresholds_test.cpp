#include <algorithm>

#include "engine/base/random.hpp"
#include "engine/calibrate/daily_counts.hpp"
#include "engine/calibrate/thinning.hpp"
#include "store/volatile_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/charges.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

int64_t day_of(const Event& event) { return (event.record.charge.time.unix_ms - kStartMs) / kDayMs; }

LabelledPeriod labelled_period(const std::vector<Event>& events, int64_t until_ms) {
  const ListedHistory history(events);
  return find_labelled_period(
      {history, [](size_t /*charges*/) { return std::make_shared<VolatileStore>(StoreOptions()); }}, {}, until_ms);
}

// The day on which a history's labels are found to stop being complete.
int64_t complete_days(const std::vector<Event>& events) {
  return (labelled_period(events, kStartMs + 120 * kDayMs).until_ms - kStartMs) / kDayMs;
}

// Every card starts on the first day, and ends with one fraud that stands well apart.
std::vector<Event> with_a_gap() {
  Random random(1);
  std::vector<Event> events;
  for (int card = 0; card < 320; ++card) {
    const int last = random.between(25, 80);
    for (int day = 0; day <= last; ++day) {
      const std::string name = std::to_string(card);
      Event& event = events.emplace_back(
          day == last ? charge_on(name, day + 0.1, random.uniform(3000, 5000), "", "5944")
                      : charge_on(name, day + random.uniform(0.4, 0.8), random.uniform(10, 70), "", "5411"));
      event.record.awaited = {
          {day == last ? FollowUp::Kind::kFraud : FollowUp::Kind::kGenuine, event.record.arrived_ms + kDayMs}};
    }
  }
  std::ranges::sort(events, {}, [](const Event& event) { return event.record.arrived_ms; });
  return events;
}

}  // namespace

TEST_CASE("Where there is a gap, fraud is declined and the rest approved, from an empty store and with no labels") {
  std::vector<Event> events = with_a_gap();
  const Calibration found = calibrated(events);
  REQUIRE((found.has_gap && found.model.fusion));
  const Rulebook rulebook{std::make_shared<Model>(found.model)};
  for (Event& event : events) event.record.awaited.clear();
  for (int day = 40; day < 60; ++day) events.push_back(charge_on("issued later", day + 0.5, 30, "", "7011"));
  const auto is_wrong = [](const Event& event) {
    return event.record.answer.decision !=
           (event.record.charge.category == "5944" ? Decision::kDecline : Decision::kApprove);
  };
  CHECK(std::ranges::count_if(uninterrupted(events, {}, 1, rulebook), is_wrong) == 0);
}

TEST_CASE("Trees decline nothing in a situation that they were not fitted on") {
  Model model = *trained_rulebook().model;
  const std::vector<Event> done = uninterrupted(population(3, 30, 2000, true));
  Signals signals = std::ranges::max(std::span(done).last(500), {}, [](const Event& e) {
                      return e.record.answer.score;
                    }).record.answer.signals;
  REQUIRE(model.decide(signals, model.score(signals), false) == Decision::kDecline);
  Fusion fusion = model.fusion.value_or(Fusion());
  SECTION("a signal that was never missing") { signals[fusion.required.at(0)] = kMissing; }
  SECTION("a new card, for a model of format 1") {
    fusion.knows_new_cards = false;
    signals[Signal::kDepth] = 0;
  }
  model.fusion = fusion;
  signals[Signal::kRepeatedScore] = 0;
  CHECK(model.score(signals) == Approx(model.label_free_score(signals)).margin(1e-4));
  CHECK(model.decide(signals, 1000, false) == Decision::kReview);
}

TEST_CASE("An attack that no label has shown is reviewed under a trained model") {
  std::vector<Event> events = population(4, 30, 3000, true);
  Event usual = events.back();
  usual.record.awaited.clear();
  const auto [attempts, seconds] = GENERATE(std::pair(60, 10), std::pair(120, 300));
  for (int attempt = 0; attempt < attempts; ++attempt) {
    usual.record.charge.id += "+";
    usual.record.charge.time.unix_ms += seconds * kSecondMs;
    events.push_back(usual);
  }
  const std::vector<Event> done = uninterrupted(events);
  CHECK(std::ranges::none_of(std::span(done).last(50),
                             [](const Event& e) { return e.record.answer.decision == Decision::kApprove; }));
  CHECK_THAT(done.back().record.answer.reasons.front(), contains("charges within") || contains("repeats"));
}

TEST_CASE("The period whose labels are complete is found from the labels themselves") {
  std::vector<Event> events = population(5, 300, 20'000, true);
  const auto keep_labels = [&](auto kept) {
    for (Event& event : events) {
      if (!event.record.awaited.empty() && !kept(event, event.record.awaited.front())) event.record.awaited.clear();
    }
  };
  const auto is_fraud = [](const Event& /*event*/, const FollowUp& label) {
    return label.kind == FollowUp::Kind::kFraud;
  };
  keep_labels([](const Event& /*event*/, FollowUp& label) { return label.untimed = true; });
  SECTION("all of it") { CHECK(complete_days(events) >= 119); }
  SECTION("the last month has none") {
    if (GENERATE(false, true)) keep_labels(is_fraud);
    keep_labels([](const Event& event, const FollowUp& /*label*/) { return day_of(event) < 90; });
    CHECK(complete_days(events) == 90);
  }
  SECTION("the last month is all marked genuine, for want of chargebacks") {
    for (Event& event : events) {
      if (day_of(event) >= 90) event.record.awaited.front().kind = FollowUp::Kind::kGenuine;
    }
    CHECK(complete_days(events) == 90);
  }
  SECTION("frauds that are not reported yet are marked genuine, and reports take up to 50 days") {
    Random random(1);
    for (Event& event : events) {
      if (day_of(event) + random.between(0, 50) >= 120) event.record.awaited.front().kind = FollowUp::Kind::kGenuine;
    }
    CHECK(complete_days(events) == Approx(70).margin(12));
  }
  SECTION("labels start late, or have a hole") {
    const auto [from, until] = GENERATE(std::pair(0, 50), std::pair(60, 90));
    keep_labels([from = from, until = until](const Event& event, const FollowUp& /*label*/) {
      return day_of(event) < from || day_of(event) >= until;
    });
    const LabelledPeriod found = labelled_period(events, kDistantFutureMs);
    REQUIRE(found.gaps.size() == 1);
    CHECK((found.gaps[0].from_ms == kStartMs + from * kDayMs && found.gaps[0].until_ms == kStartMs + until * kDayMs));
    CHECK(complete_days(events) >= 119);
  }
  SECTION("every label bears the day of the export") {
    keep_labels([](const Event& /*event*/, FollowUp& label) {
      return (label = {label.kind, kStartMs + 121 * kDayMs}).is_label();
    });
    CHECK(complete_days(events) >= 119);
  }
  SECTION("frauds are reported up to 30 days late") {
    keep_labels(is_fraud);
    Random random(1);
    keep_labels([&](const Event& event, FollowUp& label) {
      label = {label.kind, event.record.arrived_ms + random.between(1, 30) * kDayMs};
      return label.arrived_ms < kStartMs + 120 * kDayMs;
    });
    CHECK(complete_days(events) == Approx(93).margin(3));
  }
  SECTION("after a backfill, most fraud is declined and only the rest is labelled") {
    for (size_t i = 0; i < events.size(); ++i) {
      std::vector<FollowUp>& awaited = events[i].record.awaited;
      if (day_of(events[i]) < 60) continue;
      if (awaited.front().kind == FollowUp::Kind::kGenuine) awaited.clear();
      if (!awaited.empty() && i % 4 != 0) awaited = {{FollowUp::Kind::kDeclined, events[i].record.arrived_ms}};
    }
    CHECK(complete_days(events) >= 113);
  }
}

TEST_CASE("Unconfirmed alarms tell a thinning of reports from a lull in fraud") {
  const auto found = [](auto fraud, auto reported) {
    std::vector<ReportedDay> days;
    for (int day = 0; day < 150; ++day) {
      const double late = std::clamp((day - 90) / 60.0, 0.0, 1.0);
      const double labelled = fraud(late) * reported(late);
      days.push_back({day, 1, labelled, fraud(late) / 2, 0.9 * labelled / 2, day > 50});
    }
    return likeliest_thinning(days);
  };
  const auto steady = [](double /*late*/) { return 1.0; };
  const auto falling = [](double late) { return 1 - late; };
  CHECK(found(steady, steady).evidence < 1);
  CHECK(found(falling, steady).evidence < 1);
  CHECK(found(steady, falling).evidence > 5);
  CHECK(found(steady, falling).from_ms / kDayMs == Approx(96).margin(3));
  // More fraud hides the fall in its count.
  CHECK(found([](double late) { return 1 + 2 * late; }, falling).from_ms / kDayMs == Approx(96).margin(15));
}

TEST_CASE("Frauds that are likely to be unreported are left out of the scale") {
  const std::vector<Event> done = uninterrupted(population(3, 80, 14'000, true));
  Samples all(done.size() + 1);
  Samples genuine(done.size() + 1);
  std::map<int64_t, double> unreported;
  for (const Event& event : done) {
    all.add(event.record);
    if (truth_of(event.record) == Truth::kGenuine) genuine.add(event.record);
    unreported[floor_div(event.record.charge.time.unix_ms, kDayMs)] = 1;
  }
  // The surprise of a charge that is as likely fraud as not.
  const auto surprise = [](Samples& samples, const std::map<int64_t, double>& shares) {
    Model model = *trained_rulebook().model;
    set_thresholds(model, {.genuine = samples.kept(), .suspects = {}, .unreported = shares}, {});
    return model.fusion.value_or(Fusion()).scale(0);
  };
  const double truth = surprise(genuine, {});
  CHECK(std::abs(surprise(all, unreported) - truth) < std::abs(surprise(all, {}) - truth) / 2);
}

TEST_CASE("Stray dates are no part of a history's bulk") {
  const int per_day = GENERATE(3, 500);
  DailyCounts times;
  for (int64_t i = 0; i < int64_t{100} * per_day; ++i) times.add(kStartMs + i * kDayMs / per_day);
  const auto clean = times.bulk();
  CHECK(clean == std::pair(kStartMs, times.latest_ms()));
  for (const int64_t days : {-20'089, -8, 10'000}) times.add(kStartMs + days * kDayMs);
  if (per_day > 100) times.add(kStartMs + 100 * kDayMs + 23 * kHourMs);
  CHECK(times.bulk() == clean);
}

}  // namespace precedent::test
