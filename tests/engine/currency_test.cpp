#include "tests/support/catch.hpp"
#include "tests/support/charges.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

Event paid_in(std::string currency, double day, double amount) {
  Event event = charge_on("a", day, amount);
  event.record.charge.currency = std::move(currency);
  return event;
}

Settings based_on(std::string base, std::map<std::string, double> rates = {}) {
  Settings settings;
  settings.currencies = {std::move(base), std::move(rates)};
  return settings;
}

}  // namespace

TEST_CASE("An amount is judged by what it is worth, whatever its currency and the card's") {
  struct Case {
    const char* usual_currency;
    double usual;
    const char* currency;
    double amount;
    bool is_alert;
  };
  const Case given = GENERATE(
      Case{"USD", 20, "EUR", 900'000, true}, Case{"USD", 20, "JPY", 3000, false}, Case{"USD", 20, "EUR", 19, false},
      Case{"JPY", 3000, "USD", 3000, true}, Case{"JPY", 3000, "", 3000, false}, Case{"", 20, "JPY", 3000, false},
      Case{"", 20, "JPY", 450'000, true}, Case{"", 3000, "JPY", 3000, false}, Case{"", 3000, "JPY", 450'000, true},
      Case{"USD", 20, "XTS", 900'000, true}, Case{"XTS", 9000, "XTS", 9000, false});
  CAPTURE(given.usual_currency, given.usual, given.currency, given.amount);
  MemoryRig rig;
  for (int day = 0; day < 60; ++day) rig.run(paid_in(given.usual_currency, day, given.usual * (1 + day % 5 * 0.02)));
  const Answer tried = rig.dry_run(paid_in(given.currency, 60, given.amount));
  CHECK(tried.baseline == Baseline::kCard);
  CHECK((tried.decision != Decision::kApprove) == given.is_alert);
  CHECK(rig.answer(paid_in(given.currency, 60, given.amount)).score == tried.score);
}

TEST_CASE("One early charge does not decide what amounts without a currency are in") {
  MemoryRig rig;
  Event first = paid_in(GENERATE("JPY", "XXX"), -1, GENERATE(0, 3000));
  first.record.charge.card = card_named("another");
  rig.run(first);
  const char* usual = GENERATE("USD", "");
  for (int day = 0; day < 60; ++day) rig.run(paid_in(usual, day, 20));
  CHECK(rig.dry_run(paid_in("", 60, 3000)).decision == Decision::kReview);
  CHECK(rig.dry_run(paid_in("JPY", 60, 3000)).decision == Decision::kApprove);
}

TEST_CASE("New rates, or a new base, give the answers that they would have given all along") {
  const Settings later = GENERATE(based_on("USD", {{"EUR", 1.08}}), based_on("USD", {{"EUR", 90}}), based_on("JPY"));
  const StoreOptions options{.graph_from = GENERATE(size_t{0}, size_t{20'000})};
  std::vector<Event> events = population(1, 5, 600);
  for (size_t i = 0; i < events.size(); ++i) events[i].record.charge.currency = i % 3 == 0 ? "USD" : "EUR";
  const Scratch scratch;
  const auto run = [&](const Settings& settings, std::span<const Event> part) {
    DiskRig rig(scratch / "store", options, settings);
    rig.run(
        Event::of(Event::Kind::kReload, {.author = {}, .rulebook = std::make_shared<Rulebook>(built_in_rulebook())}));
    return rig.run(part);
  };
  run(based_on("USD"), std::span(events).first(595));
  const std::vector<Event> found = run(later, std::span(events).last(5));
  const std::vector<Event> expected = uninterrupted(events, options, 1, built_in_rulebook(), later);

  for (size_t i = 0; i < found.size(); ++i) {
    const Answer& answer = expected[595 + i].record.answer;
    CHECK(found[i].record.answer.similarity == Approx(answer.similarity).margin(0.001));
    CHECK(found[i].record.answer.signals[Signal::kMean30d] == answer.signals[Signal::kMean30d]);
  }
  CHECK(DiskRig(scratch / "store").store.find(events[1].record.charge.id).value_or(Record()).charge ==
        events[1].record.charge);
}

TEST_CASE("A model reads amounts in the currency that it was calibrated in") {
  std::vector<Event> events = population(2, 10, 1500);
  for (Event& event : events) event.record.charge.currency = "USD";
  const Rulebook in_dollars{std::make_shared<Model>(calibrated(events).model)};
  const Signals own = uninterrupted(events, {}, 1, in_dollars).back().record.answer.signals;
  const Signals other = uninterrupted(events, {}, 1, in_dollars, based_on("JPY")).back().record.answer.signals;
  for (const Signal signal : {Signal::kAmount, Signal::kAmountTail, Signal::kMean7d, Signal::kAmountRatio})
    CHECK(other[signal] == Approx(own[signal]).margin(1e-4));
}

}  // namespace precedent::test
