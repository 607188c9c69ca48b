#pragma once

#include <cstdint>
#include <span>

#include "engine/recall/memory.hpp"
#include "engine/settings.hpp"

namespace precedent {

// A card's memory as one charge sees it: what preceded the charge, within the retention and the cap. Entries beyond
// those limits are dropped in batches, and are hidden here until then so that the batches change no score.
class Past {
 public:
  Past(const Memory& memory, const Entry& charge, const Settings& settings)
      : memory_(memory),
        charge_(charge),
        slots_(memory.until(charge.time_ms)),
        first_slot_(memory.size() > settings.max_charges ? memory.size() - settings.max_charges : 0),
        oldest_ms_(charge.time_ms - settings.retention_ms),
        matured_by_ms_(charge.time_ms - settings.maturity_ms),
        is_textbook_(settings.similarity_only) {
    if (!memory.is_in_order() || first_slot_ > 0 || slots_.empty() || memory[0].time_ms < oldest_ms_ ||
        !comparable(memory.plain_unit(), charge.unit))
      return;
    matured_ = slots_.size();
    while (matured_ > 0 && memory[static_cast<uint32_t>(matured_ - 1)].time_ms > matured_by_ms_) --matured_;
  }

  const Memory& memory() const { return memory_; }
  const Entry& charge() const { return charge_; }

  bool vouches(const Entry& entry) const { return entry.vouches(matured_by_ms_, is_textbook_); }

  // Whether the entry in `slot` may be one of the charge's precedents.
  bool is_precedent(uint32_t slot) const {
    if (slot < matured_ && memory_.is_plain(slot)) return true;
    const Entry& entry = memory_[slot];
    return vouches(entry) && slot >= first_slot_ && entry.time_ms >= oldest_ms_ && entry.time_ms <= charge_.time_ms &&
           comparable(entry.unit, charge_.unit);
  }

  // Calls `visit(entry)`, newest first, until it returns false or the work is past its bound.
  template <class Visit>
  void walk(Visit visit) const {
    constexpr size_t kMaxSteps = 2048;
    const size_t last = slots_.size() > kMaxSteps ? slots_.size() - kMaxSteps : 0;
    for (size_t i = slots_.size(); i-- > last;) {
      if (slots_[i] < first_slot_) continue;
      const Entry& entry = memory_[slots_[i]];
      if (entry.time_ms < oldest_ms_ || !visit(entry)) return;
    }
  }

 private:
  const Memory& memory_;
  const Entry& charge_;
  std::span<const uint32_t> slots_;
  size_t first_slot_;
  int64_t oldest_ms_;
  int64_t matured_by_ms_;
  size_t matured_ = 0;  // The slots below this are known to be of the right age.
  bool is_textbook_;    // The textbook recipe remembers every charge, whatever was decided.
};

}  // namespace precedent
