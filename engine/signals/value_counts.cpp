#include "engine/signals/value_counts.hpp"

#include <algorithm>

#include "engine/signals/attempts.hpp"

namespace precedent {

namespace {

constexpr uint64_t kFewestCharges = 30;  // Fewer say little, and could identify single charges.

// A number's bin is its sign, its exponent and two more bits.
uint32_t counted_as(AttributeSpec::Kind kind, uint32_t cell) {
  return kind == AttributeSpec::Kind::kNumber ? cell >> 21 : cell | kNewValue;
}

}  // namespace

ValueCounts::ValueCounts(std::vector<Counted> common, uint64_t others)
    : common_(std::move(common)), others_(others), total_(static_cast<double>(others)) {
  for (const auto& [cell, count] : common_) {
    places_.emplace_back(cell, places_.size());
    total_ += static_cast<double>(count);
  }
  std::ranges::sort(places_);
}

void ValueCounts::describe(AttributeSpec::Kind kind, uint32_t cell, SignalList::Block<float> out) const {
  constexpr double kBorrowedCharges = 2;
  constexpr double kRarestShare = 1e-3;  // Of a key's value, whose true share is not kept.
  double share = kRarestShare;
  if (total_ > 0) {
    const auto found = std::ranges::lower_bound(places_, std::pair(counted_as(kind, cell), 0U));
    const bool is_common = found != places_.end() && found->first == counted_as(kind, cell);
    // Where the history had a few values and nothing else, a strange one is more likely a change in the feed than
    // fraud.
    if (!is_common && others_ == 0 && kind == AttributeSpec::Kind::kCategory) {
      std::ranges::fill(out.values, kMissing);
      return;
    }
    share =
        static_cast<double>(is_common ? common_[found->second].second : kFewestCharges / 2) / (total_ + kFewestCharges);
    out[OfColumn::kRarity] = -log_of(share);
    if (is_common && kind != AttributeSpec::Kind::kNumber) out[OfColumn::kValue] = static_cast<float>(found->second);
  }
  if (kind == AttributeSpec::Kind::kNumber) return;
  out[OfColumn::kSurprise] =
      -log_of((out[OfColumn::kUses] + kBorrowedCharges * share) / (out[OfColumn::kKnown] + kBorrowedCharges));
}

void ValueCounter::add(AttributeSpec::Kind kind, uint32_t cell, std::optional<bool> is_fraud) {
  constexpr size_t kMostTallies = 1 << 16;
  if (cell == 0) return;
  has_any_ = true;
  if (kind == AttributeSpec::Kind::kKey) return;  // Its own memory tells how common a value is.
  if (tallies_.size() == kMostTallies && !tallies_.contains(counted_as(kind, cell))) {
    ++others_;
    return;
  }
  Tally& tally = tallies_[counted_as(kind, cell)];
  ++tally.charges;
  tally.labelled += static_cast<uint64_t>(is_fraud.has_value());
  tally.frauds += static_cast<uint64_t>(is_fraud.value_or(false));
}

ValueCounts ValueCounter::finish() const {
  constexpr size_t kMostValues = 1024;
  constexpr double kBorrowedFrauds = 5;
  std::vector<ValueCounts::Counted> common;
  Tally all{others_, 1, 1};
  for (const auto& [cell, tally] : tallies_) {
    if (tally.charges >= kFewestCharges) common.emplace_back(cell, tally.charges);
    all = {all.charges + tally.charges, all.labelled + tally.labelled, all.frauds + tally.frauds};
  }
  std::ranges::sort(common, std::greater<>(),
                    [](const auto& counted) { return std::pair(counted.second, counted.first); });
  common.resize(std::min(common.size(), kMostValues));
  for (const auto& [cell, count] : common) all.charges -= count;
  std::ranges::stable_sort(common, {}, [&](const auto& counted) {
    const Tally& tally = tallies_.at(counted.first);
    const double expected = static_cast<double>(tally.labelled * all.frauds) / static_cast<double>(all.labelled);
    return (static_cast<double>(tally.frauds) + kBorrowedFrauds) / (expected + kBorrowedFrauds);
  });
  return {std::move(common), all.charges};
}

}  // namespace precedent
