#include "engine/recall/memory.hpp"

#include <algorithm>
#include <limits>

#include "engine/base/invariant.hpp"
#include "engine/base/prefetch.hpp"
#include "engine/base/search.hpp"

namespace precedent {

std::span<const uint32_t> Memory::until(int64_t time_ms) const {
  if (by_time_.empty() || entries_[by_time_.back()].time_ms <= time_ms) return by_time_;
  const auto end = std::upper_bound(by_time_.begin(), by_time_.end(), time_ms,
                                    [&](int64_t time, uint32_t slot) { return time < entries_[slot].time_ms; });
  return {by_time_.begin(), end};
}

std::optional<uint32_t> Memory::find(uint64_t position) const {
  const auto found = lower_bound_from_end(entries_, position, &Entry::position);
  if (found == entries_.end() || found->position != position) return std::nullopt;
  return static_cast<uint32_t>(found - entries_.begin());
}

void Memory::prefetch_latest() const {
  constexpr size_t kLatest = 144;
  const size_t count = std::min(size(), kLatest);
  prefetch(by_time_.data() + size() - count, count * sizeof(uint32_t));
  prefetch(entries_.data() + size() - count, count * sizeof(Entry));
}

void Memory::reserve(size_t slots) {
  entries_.reserve(slots);
  by_time_.reserve(slots);
}

void Memory::add(const Entry& entry, Vector vector) {
  invariant(entries_.empty() || entry.position > entries_.back().position, "positions ascend in a memory");
  // Memories are many and grow slowly, so doubling would leave a third of all memory unused.
  if (entries_.size() == entries_.capacity()) reserve(size() + size() / 8 + 4);
  can_vouch_.push_back(can_vouch(entry));
  const size_t earlier = until(entry.time_ms).size();
  in_order_ = in_order_ && earlier == size();
  by_time_.insert(by_time_.begin() + static_cast<ptrdiff_t>(earlier), static_cast<uint32_t>(entries_.size()));
  entries_.push_back(entry);
  index_->add(vector);
  note_change(entry.position);
}

void Memory::replace(uint32_t slot, const Entry& entry) {
  invariant(slot < size() && entry.position == entries_[slot].position && entry.time_ms == entries_[slot].time_ms,
            "an entry keeps its position and time");
  entries_[slot] = entry;
  can_vouch_[slot] = can_vouch(entry);
  note_change(entry.position);
}

void Memory::replace(uint32_t slot, const Entry& entry, Vector vector) {
  replace(slot, entry);
  index_->replace(slot, vector);
}

void Memory::remove_if(SlotFilter unwanted) {
  constexpr uint32_t kGone = std::numeric_limits<uint32_t>::max();
  std::vector<uint32_t> kept;
  std::vector<uint32_t> moved_to(size(), kGone);
  for (uint32_t slot = 0; slot < size(); ++slot) {
    if (unwanted(slot)) {
      note_change(entries_[slot].position);
    } else {
      moved_to[slot] = static_cast<uint32_t>(kept.size());
      kept.push_back(slot);
    }
  }
  if (kept.size() == size()) return;
  std::vector<Entry> entries;
  entries.reserve(kept.size());
  for (const uint32_t slot : kept) entries.push_back(entries_[slot]);
  entries_ = std::move(entries);
  can_vouch_.clear();
  for (const Entry& entry : entries_) can_vouch_.push_back(can_vouch(entry));
  for (uint32_t& slot : by_time_) slot = moved_to[slot];
  std::erase(by_time_, kGone);
  index_->keep(kept);
}

void Memory::extend_graph(size_t inserts) {
  index_->extend_graph(inserts);
  changed_ = true;
}

void Memory::note_change(uint64_t position) {
  changed_positions_.push_back(position);
  changed_ = true;
}

void Memory::mark_saved() {
  constexpr size_t kKeptCapacity = 8;
  changed_positions_.clear();
  if (changed_positions_.capacity() > kKeptCapacity) changed_positions_.shrink_to_fit();
  changed_ = false;
}

size_t Memory::bytes() const {
  return sizeof *this + entries_.capacity() * sizeof(Entry) + by_time_.capacity() * sizeof(uint32_t) +
         changed_positions_.capacity() * sizeof(uint64_t);
}

}  // namespace precedent
