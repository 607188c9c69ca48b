#include "engine/signals/on_card.hpp"

namespace precedent {

namespace {

using Block = SignalList::Block<float>;
using Kind = AttributeSpec::Kind;

constexpr float kMostSurprise = 5;  // Of any one column, in nats.
constexpr size_t kLatestNumbers = 64;

// The first row of each window.
struct CardWindows {
  size_t hour;
  size_t day;
  size_t week;
  bool has_fraud;
};

float surprise_of_deviations(double deviations) {
  return std::min(kMostSurprise, static_cast<float>(deviations * deviations / 2));
}

// When the card first had the value, and what else it has had since. A new phone replaces the old one, and a thief's
// does not.
void describe_arrival(const SeenAttempts& seen, std::span<const uint32_t> cells, uint32_t own, Block out) {
  const auto is_other = [&](uint32_t cell) { return cell != 0 && !is_same_value(cell, own); };
  const auto first = static_cast<size_t>(
      std::ranges::find_if(cells, [&](uint32_t cell) { return is_same_value(cell, own); }) - cells.begin());
  out[OfColumn::kAge] = first == cells.size() ? -1 : days_of(seen.age_ms(seen.first + first));
  if (first < cells.size() && seen.first + first >= seen.matured)
    out[OfColumn::kOthersSince] = static_cast<float>(count_cells(cells.subspan(first), is_other));
  const auto other = std::find_if(cells.rbegin(), cells.rend(), is_other);
  if (other != cells.rend())
    out[OfColumn::kOtherGap] = days_of(seen.age_ms(seen.end - 1 - static_cast<size_t>(other - cells.rbegin())));
}

// Returns the value's surprise on the card, which takes nothing from any model.
float describe_category(const SeenAttempts& seen, const CardWindows& windows, size_t cell, bool is_key, uint32_t& own,
                        Block out) {
  const std::span<const uint32_t> cells = seen.cells(cell, seen.first, seen.end);
  const std::span<const uint32_t> matured = seen.cells(cell, seen.first, seen.matured);
  const auto is_own = [value = own](uint32_t other) { return is_same_value(other, value); };
  const auto is_new = [](uint32_t other) { return (other & kNewValue) != 0; };
  uint32_t uses = count_cells(matured, is_own);
  for (size_t i = 0; windows.has_fraud && i < matured.size(); ++i)
    uses -= static_cast<uint32_t>(is_own(matured[i]) && seen.has_flag(seen.first + i, Attempt::kFraud));
  const auto known = static_cast<float>(count_cells(matured, [](uint32_t other) { return other != 0; }));
  const float new_share = (static_cast<float>(count_cells(matured, is_new)) + 0.5F) / (known + 1);
  out[OfColumn::kUses] = static_cast<float>(uses);
  out[OfColumn::kKnown] = known;
  out[OfColumn::kRecent] = static_cast<float>(count_cells(seen.cells(cell, windows.day, seen.end), is_own));
  describe_arrival(seen, cells, own, out);
  if (out[OfColumn::kAge] < 0) own |= kNewValue;
  if (is_key) {
    const auto new_since = [&](size_t row) {
      return static_cast<float>(count_cells(seen.cells(cell, row, seen.end), is_new) + (own & kNewValue));
    };
    out[OfColumn::kNewShare] = new_share;
    out[OfColumn::kNew1h] = new_since(windows.hour);
    out[OfColumn::kNew1d] = new_since(windows.day);
    out[OfColumn::kNew7d] = new_since(windows.week);
  }
  // A value that the card knows is never more surprising than a new one.
  return std::min(kMostSurprise, -log_of(std::max(new_share, static_cast<float>(uses) / (known + 1))));
}

float describe_number(const SeenAttempts& seen, const CardWindows& windows, size_t cell, bool rises, Block out) {
  constexpr double kFewestNumbers = 3;
  const float own = out[OfColumn::kValue] = number_in(seen.attempt.cells[cell]);
  const auto spread_of = [&](size_t from, size_t until) {
    Spread spread;
    for (const uint32_t other : seen.cells(cell, std::max(from, until - std::min(until, kLatestNumbers)), until))
      spread.add(number_in(other), other != 0 ? 1 : 0);
    return spread;
  };
  if (const Spread recent = spread_of(windows.day, seen.end); recent.count > 0)
    out[OfColumn::kRecent] = static_cast<float>(recent.mean());
  const Spread usual = spread_of(seen.first, seen.matured);
  if (usual.count < kFewestNumbers) return 0;
  const double scale = std::max({usual.deviation(), std::abs(usual.mean()) / 100, 1e-9});
  const double deviations = std::clamp((own - usual.mean()) / scale, -1e6, 1e6);
  out[OfColumn::kSurprise] = static_cast<float>(deviations);
  return surprise_of_deviations(rises ? std::max(deviations, 0.0) : deviations);
}

float surprise_of_amount(const SeenAttempts& seen) {
  constexpr double kLeastDeviation = 0.6;  // Of its logarithm.
  const std::span<const uint32_t> cells = seen.cells(Attempt::kAmount, seen.first, seen.matured);
  Spread usual;
  for (const uint32_t cell : cells.last(std::min(cells.size(), kLatestNumbers))) usual.add(from_steps(cell));
  if (usual.count == 0) return 0;
  return surprise_of_deviations((from_steps(seen.attempt.cells[Attempt::kAmount]) - usual.mean()) /
                                std::max(usual.deviation(), kLeastDeviation));
}

}  // namespace

void CardDescriber::describe_rebuilt(const SeenAttempts& seen, Signals& signals) {
  constexpr size_t kMostPrecedents = 256;
  if (!reconstruction_.weigh(seen, compared_, kMostPrecedents)) return;
  float novelty = 0;
  for (const uint16_t cell : compared_) {
    float& rebuilt = list_.of(signals, cell - Attempt::kFirstColumn)[OfColumn::kRebuilt];
    rebuilt = reconstruction_.rebuilt(cell);
    novelty += (1 - rebuilt) / static_cast<float>(compared_.size());
  }
  SignalList::of(signals, OfCard::kNovelty) = novelty;
  if (seen.attempt.cells[Attempt::kPartOfDay] != 0)
    SignalList::of(signals, OfCard::kHourRebuilt) = reconstruction_.share(Attempt::kPartOfDay);
  SignalList::of(signals, OfCard::kAmount) =
      from_steps(seen.attempt.cells[Attempt::kAmount]) - static_cast<float>(reconstruction_.amount().mean());
  for (const size_t column : list_.numbers()) {
    const Block out = list_.of(signals, column);
    if (std::isnan(out[OfColumn::kValue])) continue;
    const Spread rebuilt = reconstruction_.number(Attempt::kFirstColumn + column);
    if (rebuilt.count > 0) out[OfColumn::kRebuilt] = out[OfColumn::kValue] - static_cast<float>(rebuilt.mean());
  }
}

void CardDescriber::describe(const SeenAttempts& seen, bool has_hour, const std::vector<bool>& counted,
                             Attempt& attempt, Signals& signals) {
  const CardWindows windows{has_hour ? seen.since(kHourMs) : seen.end, seen.since(kDayMs), seen.since(7 * kDayMs),
                            seen.memory.count_flagged(Attempt::kFraud, seen.first, seen.matured) > 0};
  float oddness = surprise_of_amount(seen);
  compared_.clear();
  for (size_t column = 0; column < counted.size(); ++column) {
    const size_t cell = Attempt::kFirstColumn + column;
    if (attempt.cells[cell] == 0) continue;
    const AttributeSpec& spec = list_.columns()[column];
    const Block out = list_.of(signals, column);
    const float surprise =
        spec.kind == Kind::kNumber
            ? describe_number(seen, windows, cell, spec.higher_is_riskier, out)
            : describe_category(seen, windows, cell, spec.kind == Kind::kKey, attempt.cells[cell], out);
    if (!counted[column]) continue;
    oddness += surprise;
    if (spec.kind != Kind::kNumber) compared_.push_back(static_cast<uint16_t>(cell));
  }
  attempt.cells[Attempt::kOddness] = in_steps(oddness);
  describe_rebuilt(seen, signals);

  SignalList::of(signals, OfCard::kOddness) = oddness;
  SignalList::of(signals, OfCard::kHourShare) = hour_share(seen, seen.first, seen.matured);
  SignalList::of(signals, OfCard::kAttempts) = static_cast<float>(seen.end - seen.first);
  if (has_hour) SignalList::of(signals, OfCard::kAttempts1h) = static_cast<float>(seen.end - windows.hour + 1);
  Spread recent;
  for (const uint32_t cell : seen.cells(Attempt::kOddness, windows.day, seen.end)) recent.add(from_steps(cell));
  if (recent.count > 0) SignalList::of(signals, OfCard::kRecentOddness) = static_cast<float>(recent.mean());
  if (const std::span<const uint32_t> week = seen.cells(Attempt::kOddness, windows.week, seen.end); !week.empty())
    SignalList::of(signals, OfCard::kHighestOddness) = from_steps(std::ranges::max(week));
}

}  // namespace precedent
