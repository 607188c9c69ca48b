#include "tests/support/charges.hpp"

#include <atomic>
#include <cmath>

#include "store/disk/secrets.hpp"

namespace precedent::test {

CardKey card_named(std::string_view name) { return CardKey::of(name, "a key for tests"); }

Event charge_on(std::string_view card, double day, double amount, std::string merchant, std::string category) {
  static std::atomic<uint64_t> count = 0;
  Event event;
  Charge& charge = event.record.charge;
  charge.id = "charge-" + std::to_string(++count);
  charge.card = card_named(card);
  charge.time.unix_ms = event.record.arrived_ms = kStartMs + std::llround(day * kDayMs);
  charge.amount.ticks = std::llround(amount * 100) * 100;
  charge.merchant = std::move(merchant);
  charge.category = std::move(category);
  return event;
}

Event follow_up_of(const Event& charge, FollowUp::Kind kind) {
  Event event;
  event.kind = Event::Kind::kFollowUp;
  event.record.charge.id = charge.record.charge.id;
  event.follow_up = {kind, charge.record.charge.time.unix_ms + kHourMs};
  return event;
}

std::vector<Event> population(uint64_t seed, size_t cards, size_t count, bool labelled) {
  Random random(seed);
  std::vector<Event> events;
  for (size_t i = 0; i < count; ++i) {
    const size_t card = random.below(cards);
    const size_t shop = (card * 3 + random.below(5)) % 40;
    const bool fraud = labelled && random.chance(0.025);
    const double amount = (5 + 2 * static_cast<double>(shop)) * std::exp(0.3 * random.normal()) * (fraud ? 15 : 1);
    Event& event = events.emplace_back(
        charge_on("card " + std::to_string(card), 120 * static_cast<double>(i) / static_cast<double>(count), amount,
                  "shop " + std::to_string(fraud ? 40 + random.below(3) : shop), "trade " + std::to_string(shop % 7)));
    if (labelled)
      event.record.awaited.push_back(
          {fraud ? FollowUp::Kind::kFraud : FollowUp::Kind::kGenuine, event.record.arrived_ms + 7 * kDayMs});
  }
  return events;
}

std::vector<double> scores_of(std::span<const Event> events) {
  std::vector<double> scores;
  for (const Event& event : events) scores.push_back(event.record.answer.score);
  return scores;
}

uint64_t rounds(uint64_t in_ci) { return in_ci * std::stoull(environment("PRECEDENT_SOAK").value_or("1")); }

void ListedHistory::each_batch(int64_t until_ms, FunctionRef<void(std::span<Event>)> visit) const {
  std::vector<Event> batch = events_;
  std::erase_if(batch, [&](const Event& event) { return event.record.charge.time.unix_ms >= until_ms; });
  visit(batch);
}

}  // namespace precedent::test
