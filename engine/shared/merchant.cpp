#include "engine/shared/merchant.hpp"

#include <algorithm>
#include <array>

namespace precedent {
namespace {

int32_t period_of(int64_t time_ms) { return static_cast<int32_t>(floor_div(time_ms, Merchant::kPeriodMs)); }

}  // namespace

void Merchant::count_charge(int64_t time_ms) {
  const int32_t number = period_of(time_ms);
  auto at = periods_.end();
  while (at != periods_.begin() && std::prev(at)->number >= number) --at;
  if (at == periods_.end() || at->number != number) at = periods_.insert(at, {.number = number});
  ++at->charges;
  changed_ = true;
  const int64_t oldest = periods_.back().number - kKeptMs / kPeriodMs;
  periods_.erase(periods_.begin(), std::ranges::find_if(periods_, [&](const Period& p) { return p.number >= oldest; }));
}

void Merchant::count_fraud(int64_t time_ms, bool quiet, int change) {
  const auto at = std::ranges::lower_bound(periods_, period_of(time_ms), {}, &Period::number);
  if (at == periods_.end() || at->number != period_of(time_ms)) return;
  at->frauds = static_cast<uint32_t>(std::clamp<int64_t>(int64_t{at->frauds} + change, 0, at->charges));
  at->quiet_frauds =
      static_cast<uint32_t>(std::clamp<int64_t>(int64_t{at->quiet_frauds} + (quiet ? change : 0), 0, at->frauds));
  changed_ = true;
}

void Merchant::describe(int64_t time_ms, int64_t label_delay_ms, int64_t retention_ms, Signals& signals) const {
  struct Window {
    int64_t span_ms;
    Signal count;
    Signal rate;
    float charges = 0;
    float frauds = 0;
  };
  std::array<Window, 3> windows{{{kDayMs, Signal::kMerchantCharges1d, Signal::kMerchantRate1d},
                                 {7 * kDayMs, Signal::kMerchantCharges7d, Signal::kMerchantRate7d},
                                 {30 * kDayMs, Signal::kMerchantCharges30d, Signal::kMerchantRate30d}}};
  const int64_t settled_ms = time_ms - label_delay_ms;
  float run = 0;
  float quiet_run = 0;
  bool running = true;
  for (auto period = periods_.rbegin(); period != periods_.rend(); ++period) {
    const int64_t start_ms = period->number * kPeriodMs;
    const bool settled = start_ms + kPeriodMs <= settled_ms;
    if (time_ms - start_ms > std::min(kKeptMs, retention_ms)) break;
    if (start_ms > time_ms || (!settled && period->frauds == 0)) continue;
    if (!running && settled_ms - start_ms > windows.back().span_ms) break;
    const auto frauds = static_cast<float>(period->frauds);
    const auto charges = settled ? static_cast<float>(period->charges) : frauds;
    for (Window& window : windows) {
      if (settled_ms - start_ms > window.span_ms) continue;
      window.charges += charges;
      window.frauds += frauds;
    }
    const auto age_days = static_cast<float>(in_days(time_ms - start_ms));
    if (frauds > 0 && !signals.has(Signal::kMerchantFraudAge)) signals[Signal::kMerchantFraudAge] = age_days;
    if (!running) continue;
    // A run is the latest periods in which fraud was at least half of what is known.
    running = 2 * frauds >= charges;
    run += running ? frauds : 0;
    quiet_run += running ? static_cast<float>(period->quiet_frauds) : 0;
    signals[running ? Signal::kMerchantRunAge : Signal::kMerchantCleanAge] = age_days;
  }
  signals[Signal::kMerchantRun] = run;
  // A run began somewhere between its first fraud and the genuine charge before that.
  signals[Signal::kMerchantRunStart] = (signals[Signal::kMerchantRunAge] + signals[Signal::kMerchantCleanAge]) / 2;
  signals[Signal::kMerchantQuietRun] = quiet_run;
  for (const Window& window : windows) {
    signals[window.count] = window.charges;
    signals[window.rate] = window.charges > 0 ? window.frauds / window.charges : 0;
  }
}

}  // namespace precedent
