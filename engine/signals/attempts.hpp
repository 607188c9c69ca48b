#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/base/text.hpp"
#include "engine/recall/key_memory.hpp"
#include "engine/signals/signal_list.hpp"

namespace precedent {

// The cell of a category or a key is its tag. The lowest bit is set if the value was new to the card.
inline constexpr uint32_t kNewValue = 1;
constexpr bool is_same_value(uint32_t one, uint32_t other) { return (one | kNewValue) == (other | kNewValue); }
constexpr uint32_t cell_of_tag(uint64_t tag) { return std::max(2U, static_cast<uint32_t>(tag) & ~kNewValue); }

// The cell of a number is its bits, and zero is written with a minus.
inline uint32_t cell_of_number(float number) { return std::bit_cast<uint32_t>(number == 0 ? -0.0F : number); }
inline float number_in(uint32_t cell) { return std::bit_cast<float>(cell); }

inline uint32_t in_steps(float value) { return static_cast<uint32_t>(std::max(value, 0.0F) * Attempt::kSteps); }
template <class Count>
float from_steps(Count steps) {
  return static_cast<float>(steps) / Attempt::kSteps;
}

inline float days_of(int64_t span_ms) { return static_cast<float>(in_days(span_ms)); }

// The rows of a memory that one attempt may see: from `first` up to but without `end`.
struct SeenAttempts {
  SeenAttempts(const KeyMemory& all, const Attempt& own, int64_t oldest_ms, int64_t maturity_ms)
      : memory(all),
        attempt(own),
        first(all.until(std::max(oldest_ms, own.time_ms - KeyMemory::kSeenMs + 1) - 1)),
        end(std::max(first, all.until(own.time_ms))),
        matured(since(maturity_ms)) {}

  // The first row that is less than this old.
  size_t since(int64_t span_ms) const {
    const std::span<const int64_t> times = memory.times().first(end).subspan(first);
    return first + static_cast<size_t>(std::ranges::upper_bound(times, attempt.time_ms - span_ms) - times.begin());
  }
  int64_t age_ms(size_t row) const { return attempt.time_ms - memory.times()[row]; }
  bool has_flag(size_t row, Attempt::Flag flag) const { return (memory.cell(row, Attempt::kFlags) & flag) != 0; }
  // The cells of the rows from `from` on. Empty if no row has one.
  std::span<const uint32_t> cells(size_t cell, size_t from, size_t until) const {
    const std::span<const uint32_t> column = memory.column(cell);
    return column.empty() ? column : column.first(until).subspan(from);
  }

  const KeyMemory& memory;
  const Attempt& attempt;
  size_t first;
  size_t end;
  size_t matured;  // The rows before it may vouch, unless they are frauds.
};

// A count that the compiler can vectorise.
template <class Test>
uint32_t count_cells(std::span<const uint32_t> cells, Test test) {
  uint32_t count = 0;
  for (const uint32_t cell : cells) count += test(cell) ? 1U : 0U;
  return count;
}

// The mean and the deviation of some numbers.
struct Spread {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value, double weight = 1) {
    count += weight;
    sum += weight * value;
    squares += weight * value * value;
  }
  double mean() const { return sum / count; }
  double deviation() const { return std::sqrt(std::max(0.0, squares / count - mean() * mean())); }
};

// Rebuilds each block of an attempt's one-hot vector from the earlier attempts that are most like it in all the other
// blocks. It holds working space, so each thread needs its own.
class BlockReconstruction {
 public:
  // Weighs up to `most` of the latest rows that vouch, by their agreement on these cells. False if there are none.
  bool weigh(const SeenAttempts& seen, std::span<const uint16_t> cells, size_t most);

  // From 0 to 1, for one of those cells.
  float rebuilt(size_t cell) const;
  // The same for a cell that was not among them.
  float share(size_t cell) const;
  // What those rows would have for a number or for the amount. It has no count if none has one.
  Spread number(size_t cell) const;
  Spread amount() const;

 private:
  std::span<const uint32_t> cells(size_t cell) const {
    return seen_->cells(cell, seen_->matured - weights_.size(), seen_->matured);
  }

  uint32_t agreeing(size_t cell) const;

  const SeenAttempts* seen_ = nullptr;
  std::vector<uint32_t> weights_;
  uint32_t total_ = 0;
};

// The share of some rows that were made in the attempt's part of the day, drawn towards a quarter where they are few.
inline float hour_share(const SeenAttempts& seen, size_t from, size_t until) {
  const uint32_t own = seen.attempt.cells[Attempt::kPartOfDay];
  if (own == 0) return kMissing;
  const std::span<const uint32_t> parts = seen.cells(Attempt::kPartOfDay, from, until);
  return (static_cast<float>(count_cells(parts, [own](uint32_t part) { return part == own; })) + 0.5F) /
         (static_cast<float>(count_cells(parts, [](uint32_t part) { return part != 0; })) + 2);
}

// Whether a cell has one of these values.
inline bool is_one_of(uint32_t cell, std::span<const std::string> values) {
  return cell != 0 && std::ranges::any_of(values, [&](const std::string& value) {
           return is_same_value(cell_of_tag(tag_of(value)), cell);
         });
}

}  // namespace precedent
