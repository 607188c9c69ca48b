#include "engine/breaches/in_history.hpp"

#include <unordered_map>

#include "engine/base/text.hpp"
#include "engine/signals/exposure.hpp"

namespace precedent {

namespace {

// Hands over the charges that count, each with its number among them.
void each_attempt(const History& history, FunctionRef<void(const Record&, uint64_t)> visit) {
  uint64_t number = 0;
  history.each_batch(history.last_ms() + 1, [&](std::span<Event> events) {
    for (const Event& event : events) {
      const Charge& charge = event.record.charge;
      if (charge.is_attempt() && !event.record.is_increment && charge.time.unix_ms >= history.first_ms())
        visit(event.record, number++);
    }
  });
}

void name_charges(const History& history, std::vector<FoundBreach>& breaches) {
  std::unordered_multimap<uint64_t, FoundBreach*> examples;
  std::unordered_multimap<uint64_t, FoundBreach*> exposed;
  for (FoundBreach& found : breaches) {
    examples.emplace(found.example.sequence, &found);
    for (const Stamp& stamp : found.exposed) exposed.emplace(stamp.sequence, &found);
  }
  each_attempt(history, [&](const Record& record, uint64_t number) {
    for (auto [at, end] = examples.equal_range(number); at != end; ++at) {
      at->second->merchant = record.charge.merchant;
      at->second->merchant_name = record.charge.merchant_name;
    }
    for (auto [at, end] = exposed.equal_range(number); at != end; ++at)
      at->second->exposed_ids.push_back(record.charge.id);
  });
}

}  // namespace

std::vector<FoundBreach> find_breaches(const History& history) {
  std::unordered_map<uint64_t, KeyMemory> cards;
  std::map<uint64_t, KeyMemory> merchants;
  Attempt attempt{.cells = std::vector<uint32_t>(Attempt::kFirstColumn + 1)};
  Attempt at_merchant;
  each_attempt(history, [&](const Record& record, uint64_t number) {
    const uint64_t tag = tag_of(record.charge.merchant_or_name());
    attempt.time_ms = at_merchant.time_ms = record.charge.time.unix_ms;
    attempt.sequence = at_merchant.sequence = number;
    attempt.card = at_merchant.card = card_id(record.charge.card);
    attempt.cells[Attempt::kFlags] = record.final_label() == Label::kFraud ? uint32_t{Attempt::kFraud} : 0;
    attempt.cells[Attempt::kMerchantHigh] = static_cast<uint32_t>(tag >> 32);
    attempt.cells[Attempt::kFirstColumn] = static_cast<uint32_t>(tag);
    cards[attempt.card].append(attempt);
    at_merchant.cells = {attempt.cells[Attempt::kFlags]};
    if (tag != 0) merchants[tag].append(at_merchant);
  });
  VisitsByDay visits;
  for (const auto& identified : cards) {
    const KeyMemory& card = identified.second;
    each_visit(card, Attempt::kFirstColumn, kDistantPastMs, [&](size_t row, uint32_t mark) {
      Visits& day = visits[floor_div(card.times()[row], kDayMs)];
      ++day.all;
      if (mark == 0) return;
      ++day.before_fraud;
      KeyMemory& merchant = merchants.at(merchant_in(card, row, Attempt::kFirstColumn));
      if (const std::optional<size_t> own = merchant.find(card.stamp(row))) merchant.set_mark(*own, mark);
    });
  }
  for (auto& [tag, merchant] : merchants) merchant.link();
  std::vector<FoundBreach> breaches =
      rank_breaches(merchants, visits, [&](uint64_t card, uint32_t mark) -> const KeyMemory* {
        const auto found = merchants.find(merchant_of_fraud(cards.at(card), Attempt::kFirstColumn, mark));
        return found == merchants.end() ? nullptr : &found->second;
      });
  if (!breaches.empty()) name_charges(history, breaches);
  return breaches;
}

}  // namespace precedent
