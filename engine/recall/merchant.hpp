#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/base/units.hpp"
#include "engine/charge/signals.hpp"

namespace precedent {

// One merchant's recent charges and known frauds, as counts by period, so that its size is bounded however busy the
// merchant is. It names no card.
class Merchant {
 public:
  static constexpr int64_t kPeriodMs = 4 * kHourMs;
  static constexpr int64_t kKeptMs = 60 * kDayMs;

  struct Period {
    int32_t number = 0;  // Periods since 1970.
    uint32_t charges = 0;
    uint32_t frauds = 0;
    uint32_t quiet_frauds = 0;  // Those that looked ordinary on their own cards, and so point at the merchant.

    bool operator==(const Period&) const = default;
  };

  Merchant() = default;
  explicit Merchant(std::vector<Period> periods) : periods_(std::move(periods)) {}

  std::span<const Period> periods() const { return periods_; }

  void merge(const Merchant& other);
  void count_charge(int64_t time_ms);

  // `change` is 1 for a fraud label, and -1 when one is withdrawn.
  void count_fraud(int64_t time_ms, bool quiet, int change);

  // Sets the merchant's signals for a charge at `time_ms`. A charge that is older than the delay and has no fraud
  // label counts as genuine.
  void describe(int64_t time_ms, int64_t label_delay_ms, int64_t oldest_ms, Signals& signals) const;

  // For the store: the periods from the first that has changed to the last, and `restore` to load one again.
  std::span<const Period> changed_periods() const;
  void mark_saved() { changed_.reset(); }
  void restore(const Period& period);

 private:
  Period& period(int32_t number);
  void note_change(int32_t number);
  void drop_old();

  std::vector<Period> periods_;  // Ascending, and only those with charges.
  std::optional<std::pair<int32_t, int32_t>> changed_;
};

}  // namespace precedent
