#pragma once

#include <cstdint>
#include <span>

#include "engine/recall/memory.hpp"
#include "engine/signals/parameters.hpp"

namespace precedent {

// A card's memory as one charge sees it: what preceded the charge, back to `oldest_ms`.
class Past {
 public:
  static constexpr size_t kTrustedPerDay = 16;

  // What decides which charges count.
  struct Rules {
    int64_t oldest_ms = 0;
    int64_t maturity_ms = 0;
    uint16_t base_currency = 0;
    bool declines_vouch = false;  // For Settings::similarity_only: declined charges vouch too.
  };

  Past(const Memory& memory, const Entry& charge, const Rules& rules, const Parameters& parameters)
      : memory_(memory),
        charge_(charge),
        parameters_(parameters),
        slots_(memory.until(charge.time_ms)),
        oldest_ms_(rules.oldest_ms),
        matured_by_ms_(charge.time_ms - rules.maturity_ms),
        base_(rules.base_currency),
        declines_vouch_(rules.declines_vouch) {
    if (!memory.is_in_order() || slots_.empty() || memory[0].time_ms < oldest_ms_) return;
    matured_ = slots_.size();
    while (matured_ > 0 && memory[static_cast<uint32_t>(matured_ - 1)].time_ms > matured_by_ms_) --matured_;
  }

  const Memory& memory() const { return memory_; }
  const Entry& charge() const { return charge_; }
  const Parameters& parameters() const { return parameters_; }

  int64_t oldest_ms() const { return oldest_ms_; }
  uint16_t currency_of(const Entry& entry) const { return entry.currency != 0 ? entry.currency : base_; }
  bool vouches(const Entry& entry) const { return entry.vouches(matured_by_ms_, declines_vouch_); }

  // Whether the entry in `slot` may be one of the charge's precedents.
  bool is_precedent(uint32_t slot) const {
    if (slot < matured_ && memory_.vouches_once_mature(slot)) return true;
    const Entry& entry = memory_[slot];
    return vouches(entry) && entry.time_ms >= oldest_ms_ && entry.time_ms <= charge_.time_ms;
  }

  // Whether the card has already made `count` charges on this one's day, in UTC.
  bool has_made_today(size_t count) const {
    return slots_.size() >= count && memory_[slots_[slots_.size() - count]].time_ms >= start_of_day(charge_.time_ms);
  }

  // Calls `visit(entry)`, newest first, until it returns false or the work is past its bound.
  template <class Visit>
  void walk(Visit visit) const {
    constexpr size_t kMaxSteps = 2048;
    const size_t last = slots_.size() > kMaxSteps ? slots_.size() - kMaxSteps : 0;
    for (size_t i = slots_.size(); i-- > last;) {
      const Entry& entry = memory_[slots_[i]];
      if (entry.time_ms < oldest_ms_ || !visit(entry)) return;
    }
  }

  // The days that `walk_trusted` took trusted charges from, and those of them that had more than it took.
  struct Days {
    size_t all = 0;
    size_t crowded = 0;
    size_t crowded_charges = 0;
  };

  // Like `walk`, for trusted charges alone. It takes only a few from one day and then skips the rest of that day, so
  // that a flood of attempts neither becomes the card's habits nor hides them.
  template <class Visit>
  Days walk_trusted(Visit visit) const {
    constexpr size_t kStepsPerDay = 64;
    constexpr size_t kMaxDays = 1024;
    Days days;
    bool going = true;
    for (size_t end = slots_.size(), looked = 0; going && end > 0 && looked < kMaxDays; ++looked) {
      const int64_t day_ms = start_of_day(memory_[slots_[end - 1]].time_ms);
      const size_t day_end = end;
      size_t taken = 0;
      for (; going && end > 0 && memory_[slots_[end - 1]].time_ms >= day_ms; --end) {
        const Entry& entry = memory_[slots_[end - 1]];
        if (taken == kTrustedPerDay || day_end - end == kStepsPerDay) {
          end = memory_.until(day_ms - 1).size();
          days.crowded += static_cast<size_t>(taken > 0);
          days.crowded_charges += taken > 0 ? day_end - end : 0;
          break;
        }
        going = entry.time_ms >= oldest_ms_;
        if (!going || !vouches(entry)) continue;
        ++taken;
        going = visit(entry);
      }
      days.all += static_cast<size_t>(taken > 0);
    }
    return days;
  }

 private:
  static int64_t start_of_day(int64_t time_ms) { return floor_div(time_ms, kDayMs) * kDayMs; }

  const Memory& memory_;
  const Entry& charge_;
  const Parameters& parameters_;
  std::span<const uint32_t> slots_;

  int64_t oldest_ms_;
  int64_t matured_by_ms_;
  uint16_t base_;
  size_t matured_ = 0;  // The slots below this are known to have matured and not expired.
  bool declines_vouch_;
};

}  // namespace precedent
