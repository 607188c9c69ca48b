#include "engine/recall/key_memory.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/base/random.hpp"

namespace precedent {

uint64_t key_id(uint64_t column_tag, uint64_t value_tag) {
  return Random(column_tag ^ Random(value_tag).next()).next();
}

size_t KeyMemory::until(int64_t time_ms) const {
  if (size() == 0 || times_.back() <= time_ms) return size();
  return static_cast<size_t>(std::ranges::upper_bound(times(), time_ms) - times().begin());
}

std::optional<size_t> KeyMemory::find(Stamp wanted) const {
  size_t low = until(wanted.first - 1);
  for (size_t high = until(wanted.first); low < high;) {
    const size_t middle = (low + high) / 2;
    if (stamp(middle) == wanted) return middle;
    stamp(middle) < wanted ? low = middle + 1 : high = middle;
  }
  return std::nullopt;
}

void KeyMemory::read(size_t row, Attempt& attempt) const {
  std::tie(attempt.time_ms, attempt.sequence) = stamp(row);
  attempt.card = cards()[row];
  attempt.cells.resize(slots_.size());
  for (size_t i = 0; i < slots_.size(); ++i) attempt.cells[i] = cell(row, i);
}

std::span<uint32_t> KeyMemory::writable(size_t cell) {
  if (cell >= slots_.size()) slots_.resize(cell + 1);
  if (slots_[cell] == 0) {
    cells_.reserve(cells_.size() + room_);
    cells_.resize(cells_.size() + room_);
    slots_[cell] = static_cast<uint16_t>(cells_.size() / room_);
  }
  return std::span(cells_).subspan((slots_[cell] - 1U) * room_ + first_, size());
}

void KeyMemory::make_room() {
  if (times_.size() < room_) return;
  const size_t rows = size();
  const size_t room = rows + rows / 2 + 2;
  std::vector<uint32_t> cells(room_ == 0 ? 0 : cells_.size() / room_ * room);
  for (size_t slot = 0; slot * room < cells.size(); ++slot)
    std::copy_n(cells_.data() + slot * room_ + first_, rows, cells.data() + slot * room);
  cells_ = std::move(cells);
  const auto shift = [&](auto& values) {
    values.erase(values.begin(), values.begin() + static_cast<ptrdiff_t>(first_));
    values.reserve(room);
  };
  shift(times_);
  shift(sequences_);
  shift(cards_);
  shift(back_);
  first_ = 0;
  room_ = room;
}

void KeyMemory::insert(size_t row, const Attempt& attempt) {
  make_room();
  const auto at = static_cast<ptrdiff_t>(first_ + row);
  times_.insert(times_.begin() + at, attempt.time_ms);
  sequences_.insert(sequences_.begin() + at, attempt.sequence);
  cards_.insert(cards_.begin() + at, attempt.card);
  back_.insert(back_.begin() + at, kNoEarlier);
  for (size_t i = 0; i < std::max(attempt.cells.size(), slots_.size()); ++i) {
    const uint32_t value = i < attempt.cells.size() ? attempt.cells[i] : 0;
    if (value == 0 && column(i).empty()) continue;
    const std::span<uint32_t> later = writable(i).subspan(row);
    std::shift_right(later.begin(), later.end(), 1);
    later.front() = value;
  }
}

uint32_t KeyMemory::find_back(size_t row) const {
  const std::span<const uint64_t> all = cards();
  for (size_t other = row; other-- > 0;) {
    if (all[other] == all[row]) return static_cast<uint32_t>(row - other);
  }
  return kNoEarlier;
}

void KeyMemory::add(const Attempt& attempt, size_t most) {
  const Stamp own{attempt.time_ms, attempt.sequence};
  size_t row = until(attempt.time_ms);
  while (row > 0 && stamp(row - 1) > own) --row;
  if (row > 0 && stamp(row - 1) == own) return;
  insert(row, attempt);
  for (size_t later = row; later < size(); ++later) {
    uint32_t& steps = back_[first_ + later];
    if (cards()[later] == attempt.card) {
      steps = find_back(later);
    } else if (steps != kNoEarlier && steps >= later - row) {
      ++steps;
    }
  }
  changed_.push_back(own);
  for (; size() > most || times().front() < times_.back() - kKeptMs; ++first_) changed_.push_back(stamp(0));
}

void KeyMemory::append(const Attempt& attempt) { insert(size(), attempt); }

void KeyMemory::link() {
  boost::unordered_flat_map<uint64_t, size_t> latest;
  for (size_t row = first_; row < cards_.size(); ++row) {
    const auto [found, is_first] = latest.try_emplace(cards_[row], row);
    back_[row] = is_first ? kNoEarlier : static_cast<uint32_t>(row - std::exchange(found->second, row));
  }
}

void KeyMemory::set_flags(size_t row, uint32_t mask, uint32_t flags) {
  const uint32_t old = cell(row, Attempt::kFlags);
  if ((old & mask) == flags) return;
  writable(Attempt::kFlags)[row] = (old & ~mask) | flags;
  changed_.push_back(stamp(row));
}

void KeyMemory::remove(Stamp unwanted) {
  const std::optional<size_t> row = find(unwanted);
  if (!row) return;
  changed_.push_back(unwanted);
  if (*row == 0) {
    ++first_;
    return;
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (column(i).empty()) continue;
    const std::span<uint32_t> later = writable(i).subspan(*row);
    std::shift_left(later.begin(), later.end(), 1);
  }
  const auto at = static_cast<ptrdiff_t>(first_ + *row);
  times_.erase(times_.begin() + at);
  sequences_.erase(sequences_.begin() + at);
  cards_.erase(cards_.begin() + at);
  back_.pop_back();
  link();
}

void KeyMemory::merge(const KeyMemory& other, size_t most) {
  Attempt attempt;
  for (size_t row = 0; row < other.size(); ++row) {
    other.read(row, attempt);
    add(attempt, most);
  }
}

size_t KeyMemory::bytes() const {
  return sizeof *this + times_.capacity() * (3 * sizeof(uint64_t) + sizeof(uint32_t)) +
         cells_.capacity() * sizeof(uint32_t) + slots_.capacity() * sizeof(uint16_t) +
         changed_.capacity() * sizeof(Stamp);
}

}  // namespace precedent
