#include "tests/support/charges.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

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
    const bool large = labelled && random.chance(0.025);
    const size_t tenth_day = 12 * i / count;
    const bool fraud = large || (labelled && shop == tenth_day / 4 + 3 && tenth_day % 4 >= 2);
    const double amount = (5 + 2 * static_cast<double>(shop)) * std::exp(0.3 * random.normal()) * (large ? 15 : 1);
    Event& event = events.emplace_back(
        charge_on("card " + std::to_string(card), 120 * static_cast<double>(i) / static_cast<double>(count), amount,
                  "shop " + std::to_string(large ? 40 + random.below(3) : shop), "trade " + std::to_string(shop % 7)));
    if (i % 3 == 0)
      event.record.charge.attributes = {{"device", "device " + std::to_string(large ? 1000 + tenth_day : card / 2)},
                                        {"network_score", std::to_string(i % 50)}};
    if (labelled)
      event.record.awaited.push_back(
          {fraud ? FollowUp::Kind::kFraud : FollowUp::Kind::kGenuine, event.record.arrived_ms + 7 * kDayMs});
  }
  return events;
}

std::string whole_answer(const Answer& answer) {
  std::string text = fmt::format("{} {} {} {} {} {} {}", answer.score, name_of(answer.decision), answer.similarity,
                                 name_of(answer.baseline), answer.model, answer.rule, fmt::join(answer.reasons, "; "));
  for (const std::vector<Citation>* citations : {&answer.precedents, &answer.similar_frauds}) {
    text += " |";
    for (const Citation& cited : *citations)
      text += fmt::format(" {}@{}:{}", cited.sequence, cited.time_ms, cited.similarity);
  }
  for (size_t i = 0; i < kSignalCount; ++i) {
    const auto signal = static_cast<Signal>(i);
    if (answer.signals.has(signal)) text += fmt::format(" {}={}", info(signal).name, answer.signals[signal]);
  }
  for (size_t i = 0; i < answer.signals.listed.size(); ++i) {
    if (!std::isnan(answer.signals.listed[i])) text += fmt::format(" {}={}", i, answer.signals.listed[i]);
  }
  return text;
}

std::vector<std::string> answers_of(std::span<const Event> events) {
  std::vector<std::string> answers;
  for (const Event& event : events) answers.push_back(whole_answer(event.record.answer));
  return answers;
}

std::string first_difference(const std::vector<std::string>& found, const std::vector<std::string>& expected) {
  if (found.size() != expected.size()) return fmt::format("{} answers, not {}", found.size(), expected.size());
  const auto [one, other] = std::ranges::mismatch(found, expected);
  return one == found.end() ? "" : fmt::format("at {}:\n{}\n{}", one - found.begin(), *one, *other);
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
