#include "engine/signals/on_key.hpp"

#include <array>

namespace precedent {

namespace {

using KeyBlock = SignalList::Block<float>;

constexpr size_t kRecentRows = 16;
constexpr int64_t kRecentMs = 14 * kDayMs;

// It is a half after two days.
float weight_at(int64_t age_ms) { return 1 / (1 + days_of(age_ms) / 2); }

void describe_windows(const SeenAttempts& seen, bool has_hour, KeyBlock out) {
  const KeyMemory& memory = seen.memory;
  const std::optional<size_t> own = memory.latest_of(seen.attempt.card, seen.end);
  const auto describe = [&](size_t from, OfColumn attempts, OfColumn cards) {
    out[attempts] = static_cast<float>(seen.end - from + 1);
    out[cards] = static_cast<float>(memory.count_cards(from, seen.end) + (own >= from ? 0 : 1));
  };
  const size_t day = seen.since(kDayMs);
  if (has_hour) describe(seen.since(kHourMs), OfColumn::kAttempts1h, OfColumn::kCards1h);
  describe(day, OfColumn::kAttempts1d, OfColumn::kCards1d);
  describe(seen.since(30 * kDayMs), OfColumn::kAttempts30d, OfColumn::kCards30d);
  out[OfColumn::kOlderCards] = static_cast<float>(memory.count_cards(seen.first, seen.matured));
  out[OfColumn::kNewcomers] =
      static_cast<float>(memory.count_cards(seen.first, seen.end) - memory.count_cards(seen.first, day)) /
      out[OfColumn::kAttempts1d];
  out[OfColumn::kKeyAge] = seen.end > seen.first ? std::min(30.0F, days_of(seen.age_ms(seen.first))) : -1;
  if (seen.end > seen.first) out[OfColumn::kIdle] = days_of(seen.age_ms(seen.end - 1));
  // A full memory may reach back less than the month.
  const float days = seen.end - seen.first >= KeyMemory::kKeptOnKey ? std::max(out[OfColumn::kKeyAge], 1.0F / 24) : 30;
  const float a_day = out[OfColumn::kAttempts30d] / days;
  out[OfColumn::kSurge1h] = (out[OfColumn::kAttempts1h] - 1) / (a_day / 24 + 1);
  out[OfColumn::kSurge1d] = (out[OfColumn::kAttempts1d] - 1) / (a_day + 1);
}

// How odd other cards' first charges here were, each on its own card.
void describe_carry(const SeenAttempts& seen, KeyBlock out) {
  constexpr size_t kMostRows = 64;
  constexpr float kOrdinary = 4;
  Spread newcomers;
  float carry = 0;
  const size_t from = std::max(seen.first, seen.end - std::min(seen.end, kMostRows));
  const std::span<const uint32_t> oddness = seen.cells(Attempt::kOddness, from, seen.end);
  for (size_t row = from; row < from + oddness.size(); ++row) {
    if (seen.memory.back()[row] <= row - seen.first || seen.memory.cards()[row] == seen.attempt.card) continue;
    const float weight = weight_at(seen.age_ms(row));
    newcomers.add(from_steps(oddness[row - from]), weight * weight);
    carry += weight * std::max(0.0F, from_steps(oddness[row - from]) - kOrdinary);
  }
  out[OfColumn::kCarry] = carry;
  if (newcomers.count > 0)
    out[OfColumn::kNewcomerOddness] = static_cast<float>(newcomers.sum / (newcomers.count + 0.5));
}

void describe_recent(const SeenAttempts& seen, std::span<const size_t> numbers, KeyBlock out) {
  const size_t from = std::max(seen.since(kRecentMs), seen.end - std::min(seen.end, kRecentRows));
  std::array<float, kRecentRows> weights{};
  for (size_t row = from; row < seen.end; ++row) weights[row - from] = weight_at(8 * seen.age_ms(row));
  // The attempt itself is one of them, so that a single odd one does not make a mean.
  const auto mean_of = [&](size_t cell, auto value_in, bool skip_missing) {
    const std::span<const uint32_t> cells = seen.cells(cell, from, seen.end);
    Spread spread;
    for (size_t i = 0; i < seen.end - from; ++i) {
      const uint32_t value = cells.empty() ? 0 : cells[i];
      if (value != 0 || !skip_missing) spread.add(value_in(value), weights[i]);
    }
    if (spread.count == 0) return kMissing;
    if (const uint32_t own = seen.attempt.cells[cell]; own != 0 || !skip_missing) spread.add(value_in(own), 0.5);
    return static_cast<float>(spread.mean());
  };
  out[OfColumn::kRecentOddness] = mean_of(Attempt::kOddness, from_steps<uint32_t>, false);
  out[OfColumn::kRecentNovelty] = mean_of(Attempt::kNovelty, from_steps<uint32_t>, false);
  out[OfColumn::kRecentAmount] = mean_of(Attempt::kAmount, from_steps<uint32_t>, false);
  out[OfColumn::kOtherKeysNew] =
      mean_of(Attempt::kFlags, [](uint32_t flags) { return (flags & Attempt::kOtherKeyNew) != 0 ? 1.0 : 0.0; }, false);
  for (size_t i = 0; i < numbers.size(); ++i)
    out.values[static_cast<size_t>(OfColumn::kMeans) + i] =
        mean_of(Attempt::kFirstColumn + numbers[i], number_in, true);
}

// How the key's latest precedents are spread over amounts and the day.
void describe_spread(const SeenAttempts& seen, KeyBlock out) {
  constexpr size_t kMostRows = 256;
  constexpr double kLeastDeviation = 0.05;  // Of an amount's logarithm.
  const size_t from = seen.matured - std::min(kMostRows, seen.matured - seen.first);
  const std::span<const uint32_t> amounts = seen.cells(Attempt::kAmount, from, seen.matured);
  const uint32_t own = seen.attempt.cells[Attempt::kAmount];
  out[OfColumn::kHourShare] = hour_share(seen, from, seen.matured);
  const auto is_near = [own](uint32_t other) {
    return std::abs(static_cast<int32_t>(other - own)) < static_cast<int32_t>(Attempt::kSteps) / 3;
  };
  out[OfColumn::kAmountShare] =
      (static_cast<float>(count_cells(amounts, is_near)) + 0.3F) / (static_cast<float>(amounts.size()) + 3);
  if (amounts.size() < 3) return;
  uint32_t sum = 0;
  uint64_t squares = 0;
  for (const uint32_t amount : amounts) {
    sum += amount;
    squares += uint64_t{amount} * amount;
  }
  const Spread steps{static_cast<double>(amounts.size()), static_cast<double>(sum), static_cast<double>(squares)};
  out[OfColumn::kAmountSpread] =
      static_cast<float>((own - steps.mean()) / (steps.deviation() + kLeastDeviation * Attempt::kSteps));
}

void describe_frauds(const SeenAttempts& seen, KeyBlock out) {
  const std::span<const uint32_t> flags = seen.cells(Attempt::kFlags, seen.first, seen.end);
  const auto is_fraud = [](uint32_t cell) { return (cell & Attempt::kFraud) != 0; };
  const auto frauds = static_cast<float>(seen.memory.count_flagged(Attempt::kFraud, seen.first, seen.end));
  const auto attempts = static_cast<float>(seen.end - seen.first + 1);
  out[OfColumn::kFrauds] = frauds;
  out[OfColumn::kFraudShare] = frauds / attempts;
  out[OfColumn::kVictimShare] =
      static_cast<float>(seen.memory.count_flagged(Attempt::kBeforeFraud, seen.first, seen.end)) / (attempts + 2);
  if (frauds == 0) return;
  const auto latest = std::find_if(flags.rbegin(), flags.rend(), is_fraud);
  out[OfColumn::kFraudAge] = days_of(seen.age_ms(seen.end - 1 - static_cast<size_t>(latest - flags.rbegin())));
}

}  // namespace

void KeyDescriber::describe_rebuilt(const SeenAttempts& seen, const std::vector<bool>& counted, Attempt& attempt,
                                    KeyBlock out) {
  constexpr size_t kMostPrecedents = 64;
  compared_.clear();
  for (size_t column = 0; column < counted.size(); ++column) {
    const auto cell = static_cast<uint16_t>(Attempt::kFirstColumn + column);
    if (counted[column] && list_.columns()[column].kind == AttributeSpec::Kind::kCategory && attempt.cells[cell] != 0)
      compared_.push_back(cell);
  }
  if (!reconstruction_.weigh(seen, compared_, kMostPrecedents)) return;
  out[OfColumn::kAmount] =
      from_steps(attempt.cells[Attempt::kAmount]) - static_cast<float>(reconstruction_.amount().mean());
  float novelty = std::min(1.0F, out[OfColumn::kAmount] * out[OfColumn::kAmount] / 8);
  for (const uint16_t cell : compared_) {
    const float unexplained = 1 - reconstruction_.rebuilt(cell);
    novelty += unexplained * unexplained;
  }
  out[OfColumn::kNovelty] = novelty;
  attempt.cells[Attempt::kNovelty] = in_steps(novelty);
}

void KeyDescriber::describe(KeyMemory& memory, int64_t oldest_ms, const std::vector<bool>& counted, Attempt& attempt,
                            KeyBlock out) {
  const SeenAttempts seen(memory, attempt, oldest_ms, maturity_ms_);
  describe_windows(seen, attempt.cells[Attempt::kPartOfDay] != 0, out);
  describe_carry(seen, out);
  describe_rebuilt(seen, counted, attempt, out);
  describe_recent(seen, list_.numbers(), out);
  describe_frauds(seen, out);
  if (seen.matured == seen.first) return;
  describe_spread(seen, out);
  const KeyPrecedents::Found found = precedents_.search(memory, seen, compared_, oldest_ms, maturity_ms_);
  if (found.distance == UINT32_MAX) return;
  out[OfColumn::kDistance] = static_cast<float>(found.distance);
  out[OfColumn::kEqualShare] = (static_cast<float>(found.equal) + 0.5F) / (static_cast<float>(found.searched) + 5);
}

}  // namespace precedent
