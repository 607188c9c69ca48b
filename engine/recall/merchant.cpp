#include "engine/recall/merchant.hpp"

#include <algorithm>
#include <array>

#include "engine/base/prefetch.hpp"
#include "engine/base/search.hpp"

namespace precedent {
namespace {

int32_t period_of(int64_t time_ms) { return static_cast<int32_t>(floor_div(time_ms, Merchant::kPeriodMs)); }

int64_t start_of(const Merchant::Period& period) { return period.number * Merchant::kPeriodMs; }

using Periods = std::span<const Merchant::Period>;

struct Counts {
  uint64_t charges = 0;
  uint64_t frauds = 0;
};

// Takes the periods that start at or after `from_ms` off the end, and adds them up.
Counts take_since(Periods& periods, int64_t from_ms) {
  const int64_t first = floor_div(from_ms - 1, Merchant::kPeriodMs) + 1;
  Counts counts;
  for (; !periods.empty() && periods.back().number >= first; periods = periods.first(periods.size() - 1)) {
    counts.charges += periods.back().charges;
    counts.frauds += periods.back().frauds;
  }
  return counts;
}

// A run is the latest periods in which fraud was at least half of what is known. Of a period that starts at
// `unlabelled_from_ms` or later, only the frauds are known.
void describe_run(Periods periods, int64_t time_ms, int64_t unlabelled_from_ms, Signals& signals) {
  uint64_t run = 0;
  uint64_t quiet_run = 0;
  for (auto period = periods.rbegin(); period != periods.rend(); ++period) {
    const bool is_labelled = start_of(*period) < unlabelled_from_ms;
    if (!is_labelled && period->frauds == 0) continue;
    const auto age_days = static_cast<float>(in_days(time_ms - start_of(*period)));
    if (period->frauds > 0 && !signals.has(Signal::kMerchantFraudAge)) signals[Signal::kMerchantFraudAge] = age_days;
    const bool running = !is_labelled || 2 * uint64_t{period->frauds} >= period->charges;
    signals[running ? Signal::kMerchantRunAge : Signal::kMerchantCleanAge] = age_days;
    if (!running) break;
    run += period->frauds;
    quiet_run += period->quiet_frauds;
  }
  signals[Signal::kMerchantRun] = static_cast<float>(run);
  signals[Signal::kMerchantQuietRun] = static_cast<float>(quiet_run);
  // A run began somewhere between its first fraud and the genuine charge before that.
  signals[Signal::kMerchantRunStart] = (signals[Signal::kMerchantRunAge] + signals[Signal::kMerchantCleanAge]) / 2;
}

}  // namespace

Merchant::Period& Merchant::period(int32_t number) {
  const auto at = lower_bound_from_end(periods_, number, &Period::number);
  return at != periods_.end() && at->number == number ? *at : *periods_.insert(at, {.number = number});
}

void Merchant::note_change(int32_t number) {
  const auto [first, last] = changed_.value_or(std::pair(number, number));
  changed_ = {std::min(first, number), std::max(last, number)};
}

void Merchant::drop_old() {
  const int64_t oldest = periods_.back().number - kKeptMs / kPeriodMs;
  periods_.erase(periods_.begin(), std::ranges::find_if(periods_, [&](const Period& p) { return p.number >= oldest; }));
}

std::span<const Merchant::Period> Merchant::changed_periods() const {
  if (!changed_) return {};
  return {lower_bound_from_end(periods_, changed_->first, &Period::number),
          lower_bound_from_end(periods_, changed_->second + 1, &Period::number)};
}

void Merchant::restore(const Period& saved) {
  period(saved.number) = saved;
  drop_old();
}

void Merchant::merge(const Merchant& other) {
  for (const Period& more : other.periods_) {
    Period& sum = period(more.number);
    sum = {more.number, sum.charges + more.charges, sum.frauds + more.frauds, sum.quiet_frauds + more.quiet_frauds};
    note_change(more.number);
  }
}

void Merchant::count_charge(int64_t time_ms) {
  ++period(period_of(time_ms)).charges;
  note_change(period_of(time_ms));
  drop_old();
}

void Merchant::count_fraud(int64_t time_ms, bool quiet, int change) {
  const auto at = std::ranges::lower_bound(periods_, period_of(time_ms), {}, &Period::number);
  if (at == periods_.end() || at->number != period_of(time_ms)) return;
  at->frauds = static_cast<uint32_t>(std::clamp<int64_t>(int64_t{at->frauds} + change, 0, at->charges));
  at->quiet_frauds =
      static_cast<uint32_t>(std::clamp<int64_t>(int64_t{at->quiet_frauds} + (quiet ? change : 0), 0, at->frauds));
  note_change(at->number);
}

void Merchant::describe(int64_t time_ms, int64_t label_delay_ms, int64_t oldest_ms, Signals& signals) const {
  struct Window {
    int64_t span_ms;
    Signal count;
    Signal rate;
  };
  constexpr std::array<Window, 3> kWindows{{{kDayMs, Signal::kMerchantCharges1d, Signal::kMerchantRate1d},
                                            {7 * kDayMs, Signal::kMerchantCharges7d, Signal::kMerchantRate7d},
                                            {30 * kDayMs, Signal::kMerchantCharges30d, Signal::kMerchantRate30d}}};
  const int64_t labelled_ms = time_ms - label_delay_ms;
  const int64_t unlabelled_from_ms = labelled_ms - kPeriodMs + 1;
  oldest_ms = std::max(oldest_ms, time_ms - kKeptMs);
  Periods visible = periods_;
  prefetch(visible.data(), visible.size_bytes());
  while (!visible.empty() && start_of(visible.front()) < oldest_ms) visible = visible.subspan(1);
  take_since(visible, time_ms + 1);

  Periods older = visible;
  Counts known = take_since(older, unlabelled_from_ms);
  known.charges = known.frauds;
  describe_run(known.frauds > 0 ? visible : older, time_ms, unlabelled_from_ms, signals);
  for (const Window& window : kWindows) {
    const Counts more = take_since(older, labelled_ms - window.span_ms);
    known = {known.charges + more.charges, known.frauds + more.frauds};
    signals[window.count] = static_cast<float>(known.charges);
    signals[window.rate] = known.charges > 0 ? static_cast<float>(known.frauds) / static_cast<float>(known.charges) : 0;
  }
  if (known.frauds == 0) return;
  const auto latest = std::find_if(visible.rbegin(), visible.rend(), [](const Period& p) { return p.frauds > 0; });
  signals[Signal::kMerchantFraudAge] = static_cast<float>(in_days(time_ms - start_of(*latest)));
}

}  // namespace precedent
