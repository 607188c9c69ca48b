#include "engine/counter_tracker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/base/text.hpp"

namespace precedent {

namespace {

using Phase = CounterState::Phase;

// How late a charge may be, and still find its whole window.
constexpr int64_t kLatestMs = KeyMemory::kKeptMs - Counter::kLongestWindowMs;

CounterState new_state(const Counter& counter, const Progress& progress) {
  constexpr uint64_t kQuickToRead = 100'000;
  CounterState state{counter.id(), counter.by};
  if (progress.all_charges() == 0) return state;
  state.phase = Phase::kFilling;
  if (progress.all_charges() > kQuickToRead && progress.own_charges() > 0)
    state.from_ms = progress.newest_ms - counter.window_ms - kLatestMs;
  state.next = {state.from_ms, 0};
  state.until_ms = progress.newest_ms;
  return state;
}

// What a charge adds to a sum. Amounts are in the home currency.
std::optional<int64_t> ticks_of(const std::string& of, const Charge& charge, const Rates& rates) {
  constexpr auto kMostTicks = static_cast<double>(Amount::kMaxMajor * Amount::kPerMajor);
  const auto rounded = [&](double ticks) { return std::llround(std::clamp(ticks, -kMostTicks, kMostTicks)); };
  if (of == "amount") {
    const int64_t ticks = charge.is_refund() ? -std::abs(charge.amount.ticks) : charge.amount.ticks;
    return rounded(static_cast<double>(ticks) * rates.of(pack_currency(charge.currency)).value_or(1));
  }
  const std::optional<double> number = plain_number(charge.attribute(of));
  return number ? std::optional(rounded(*number * Amount::kPerMajor)) : std::nullopt;
}

}  // namespace

CounterTracker::CounterTracker(const Settings& settings, Storage& storage) : storage_(storage) {
  for (const AttributeSpec& attribute : settings.attributes) {
    if (attribute.kind == AttributeSpec::Kind::kKey && Column(attribute.name).is_attribute())
      keys_.push_back(attribute.name);
  }
}

void CounterTracker::adopt(std::span<const Counter> counters) {
  Progress& progress = storage_.progress();
  kept_.clear();
  for (const Counter& counter : counters) {
    bool reads_kind = false;
    each_condition(counter.where, [&](const Condition& test) { reads_kind = reads_kind || test.name == "kind"; });
    const Kept& kept = kept_.emplace_back(
        Kept{counter, counter.id(), Grouping(counter.by, keys_), Grouping({&counter.of, 1}, keys_), reads_kind});
    const auto known = std::ranges::find(progress.counters, kept.id, &CounterState::id);
    if (known == progress.counters.end()) {
      progress.counters.push_back(new_state(counter, progress));
    } else if (known->phase == Phase::kRetired) {
      *known = new_state(counter, progress);
    }
  }
  // A retired counter's rows go with their charges.
  for (CounterState& state : progress.counters) {
    if (state.phase == Phase::kRetired || std::ranges::count(kept_, state.id, &Kept::id) > 0) continue;
    state.phase = Phase::kRetired;
    state.until_ms = progress.newest_ms;
  }
}

CounterState& CounterTracker::state_of(const Kept& kept) const {
  return *std::ranges::find(storage_.progress().counters, kept.id, &CounterState::id);
}

// Unless it is configured, the home currency can change as a store sees more charges.
void CounterTracker::note_home(CounterState& state, const Rates& rates) const {
  if (rates.home() == 0 || rates.home() == state.currency) return;
  if (std::exchange(state.currency, rates.home()) != 0)
    state.mixed_until_ms = std::max(state.mixed_until_ms, storage_.progress().newest_ms);
}

bool CounterTracker::fill(size_t most, const Rates& rates) {
  std::optional<Stamp> from;
  for (const CounterState& state : storage_.progress().counters) {
    if (state.phase == Phase::kFilling) from = std::min(from.value_or(state.next), state.next);
  }
  if (from) read_stored(*from, most, rates);
  if (is_filling()) return false;
  Progress& progress = storage_.progress();
  if (!progress.partition.is_whole() &&
      std::exchange(progress.filled[progress.partition.index], progress.reloads) != progress.reloads)
    storage_.share(SharedFilling{progress.reloads});
  return true;
}

bool CounterTracker::is_filling() const {
  return std::ranges::contains(storage_.progress().counters, Phase::kFilling, &CounterState::phase);
}

void CounterTracker::read_stored(Stamp from, size_t most, const Rates& rates) {
  std::vector<Record> records;
  const std::optional<Stamp> next = storage_.read_some(from, most, records);
  const bool shares = !storage_.progress().partition.is_whole();
  for (const Kept& kept : kept_) {
    CounterState& state = state_of(kept);
    if (state.phase != Phase::kFilling) continue;
    note_home(state, rates);
    for (const Record& record : records) {
      const std::optional<Grouping::Group> group = kept.by.of(record.charge, record.charge.card);
      if (!group || record.charge.time.unix_ms < state.next.time_ms || !read_row(kept, record, rates)) continue;
      storage_.key_memory(group->id(kept.id)).add(row_, Counter::kExactCharges);
      if (shares && !kept.by.has_card()) storage_.share(SharedRows{{{group->id(kept.id), true, row_}}});
    }
    state.next = std::max(state.next, next.value_or(state.next));
    if (!next || next->time_ms > state.until_ms) state.phase = Phase::kFilled;
  }
}

std::vector<std::string> CounterTracker::turn_on() {
  const Progress& progress = storage_.progress();
  const auto is_current = [&](const auto& filled) { return filled.second >= progress.reloads; };
  if (!progress.partition.is_whole() &&
      std::cmp_less(std::ranges::count_if(progress.filled, is_current), progress.partition.count))
    return {};
  std::vector<std::string> names;
  for (const Kept& kept : kept_) {
    if (state_of(kept).phase != Phase::kFilled) continue;
    state_of(kept).phase = Phase::kOn;
    names.push_back(kept.counter.name);
  }
  return names;
}

std::vector<std::string> CounterTracker::off() const {
  std::vector<std::string> names;
  for (const Kept& kept : kept_) {
    if (state_of(kept).phase != Phase::kOn) names.push_back(kept.counter.name);
  }
  return names;
}

bool CounterTracker::read_row(const Kept& kept, const Record& record, const Rates& rates) {
  const Charge& charge = record.charge;
  const Counter& counter = kept.counter;
  row_.time_ms = charge.time.unix_ms;
  row_.sequence = record.sequence;
  // An increment is more money, and no further attempt.
  if ((record.is_increment && !counter.sums_amounts()) || (charge.is_balance_inquiry() && !kept.counts_inquiries) ||
      counter.where.holds({charge, {charge.time}}) != true)
    return false;
  const std::optional<Grouping::Group> distinct =
      counter.measure == Counter::Measure::kDistinct ? kept.of.of(charge, charge.card) : Grouping::Group{};
  const std::optional<int64_t> ticks =
      counter.measure == Counter::Measure::kSum ? ticks_of(counter.of, charge, rates) : 0;
  if (!distinct || !ticks) return false;
  row_.card = distinct->card ^ distinct->values;
  row_.cells.assign(kCountedTicks + 2, 0);
  for (const auto& [cell, wide] :
       {std::pair(kCountedCard, card_id(charge.card)), {kCountedTicks, static_cast<uint64_t>(*ticks)}}) {
    row_.cells[cell] = static_cast<uint32_t>(wide);
    row_.cells[cell + 1] = static_cast<uint32_t>(wide >> 32);
  }
  if (counter.sums_amounts()) row_.cells.push_back(rates.home());
  return true;
}

double CounterTracker::value_of(const Kept& kept, KeyMemory& memory, const Rates& rates, int64_t oldest_ms,
                                bool adds) const {
  const Counter& counter = kept.counter;
  const size_t until = memory.until(row_.time_ms);
  const size_t first = memory.until(std::max(oldest_ms - 1, row_.time_ms - counter.window_ms));
  const size_t from =
      std::clamp(first, until - std::min(until, Counter::kExactCharges - static_cast<size_t>(adds)), until);
  if (counter.measure == Counter::Measure::kCount) return static_cast<double>(until - from + static_cast<size_t>(adds));
  if (counter.measure == Counter::Measure::kDistinct)
    return memory.count_cards(from, until) + (adds && memory.latest_of(row_.card, until) < from ? 1 : 0);
  auto ticks = static_cast<double>(static_cast<int64_t>(adds ? wide_cell(row_, kCountedTicks) : 0));
  const size_t unmixed = std::clamp(memory.until(state_of(kept).mixed_until_ms), from, until);
  for (size_t row = from; row < unmixed; ++row) {
    const std::optional<double> rate = rates.of(static_cast<uint16_t>(memory.cell(row, kCountedCurrency)));
    ticks += std::round(memory.sum(kCountedTicks, row, row + 1) * rate.value_or(1));
  }
  return (ticks + memory.sum(kCountedTicks, unmixed, until)) / Amount::kPerMajor;
}

void CounterTracker::measure(const Record& record, const Rates& rates, int64_t oldest_ms, Learners learners,
                             Lookups& lookups, SharedRows* shared) {
  const Charge& charge = record.charge;
  lookups.counters.assign(kept_.size(), NAN);
  lookups.filling.reset();
  for (size_t i = 0; i < kept_.size(); ++i) {
    const Kept& kept = kept_[i];
    const std::optional<Grouping::Group> group = kept.by.of(charge, charge.card);
    if (!group) continue;
    CounterState& state = state_of(kept);
    note_home(state, rates);
    KeyMemory& memory = storage_.key_memory(group->id(kept.id));
    const bool adds = read_row(kept, record, rates);
    lookups.filling[i] = state.phase != Phase::kOn || charge.time.unix_ms - kept.counter.window_ms < state.from_ms;
    if (!lookups.filling[i]) lookups.counters[i] = value_of(kept, memory, rates, oldest_ms, adds);
    if (adds && (learners == Learners::kAll || (learners == Learners::kCard && kept.by.has_card())))
      memory.add(row_, Counter::kExactCharges);
    if (adds && learners == Learners::kAll && shared != nullptr && !kept.by.has_card())
      shared->rows.push_back({group->id(kept.id), true, row_});
  }
}

void CounterTracker::take(const SharedRows::Row& row, const Rates& rates) {
  const Attempt& counted = row.attempt;
  storage_.key_memory(row.memory).add(counted, Counter::kExactCharges);
  // For a moment after the home currency changes, partitions count in different ones.
  if (counted.cells.size() <= kCountedCurrency || counted.cells[kCountedCurrency] == 0 ||
      counted.cells[kCountedCurrency] == rates.home())
    return;
  for (CounterState& state : storage_.progress().counters)
    state.mixed_until_ms = std::max(state.mixed_until_ms, counted.time_ms);
}

SignalList signals_of(std::span<const AttributeSpec> columns, std::span<const Counter> counters) {
  std::vector<SignalList::Counted> counted;
  for (const Counter& counter : counters) counted.push_back({counter.name, counter.id()});
  return SignalList(columns, std::move(counted));
}

}  // namespace precedent
