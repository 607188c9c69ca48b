#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/recall/entry.hpp"
#include "engine/recall/vector_index.hpp"

namespace precedent {

// Remembered charges and the index of their vectors, slot for slot: one card's, the cohort's, or the known frauds'.
// Nothing is summed as charges arrive. Every statistic is read from the entries, so a late charge sees only what
// preceded it and unlearning is exact. Any number of threads may read while none changes it.
class Memory {
 public:
  explicit Memory(std::unique_ptr<VectorIndex> index) : index_(std::move(index)) {}

  size_t size() const { return entries_.size(); }
  std::span<const Entry> entries() const { return entries_; }
  const Entry& operator[](uint32_t slot) const { return entries_[slot]; }
  const VectorIndex& index() const { return *index_; }

  // The slots of the charges made at or before `time_ms`, oldest first.
  std::span<const uint32_t> until(int64_t time_ms) const;

  std::optional<uint32_t> find(uint64_t position) const;

  // The next two let a search check a slot without fetching its entry, which is seldom in the CPU's cache.
  // Whether slots are in order of time.
  bool is_in_order() const { return in_order_; }
  // Whether an entry vouches once it has matured.
  bool vouches_once_mature(uint32_t slot) const { return can_vouch_[slot]; }

  // Asks for the entries that a charge is about to read, all at once instead of one cache miss at a time.
  void prefetch_latest() const;

  void reserve(size_t slots);
  // `entry.position` must be above all others.
  void add(const Entry& entry, Vector vector);

  // Its position and time must stay as they are.
  void replace(uint32_t slot, const Entry& entry);
  void replace(uint32_t slot, const Entry& entry, Vector vector);

  void remove_if(SlotFilter unwanted);
  void extend_graph(size_t inserts);

  // For the engine: the home currency that the entries were last checked against. It is not stored.
  std::optional<uint16_t> checked_for() const { return checked_for_; }
  void mark_checked(uint16_t home) { checked_for_ = home; }

  // For the store: the positions that were added, replaced or removed, and whether anything at all has changed.
  std::span<const uint64_t> changed_positions() const { return changed_positions_; }
  bool changed() const { return changed_; }
  void mark_saved();

  // Not counting the index.
  size_t bytes() const;

 private:
  void note_change(uint64_t position);
  static bool can_vouch(const Entry& entry) { return entry.vouches(kDistantFutureMs); }

  std::vector<Entry> entries_;
  std::vector<uint32_t> by_time_;
  std::vector<bool> can_vouch_;
  std::optional<uint16_t> checked_for_;
  bool in_order_ = true;
  std::unique_ptr<VectorIndex> index_;
  std::vector<uint64_t> changed_positions_;
  bool changed_ = false;
};

}  // namespace precedent
