#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/base/units.hpp"

namespace precedent {

// Everything that is measured about a charge. docs/signals.md defines each. The numbers are stored, so new signals go
// at the end.
enum class Signal : uint8_t {
  kNovelty,
  kCohortNovelty,
  kAmountRatio,
  kAmountSpread,
  kAmountRarity,
  kAmountTail,
  kPace,
  kBurst,
  kStrangers,
  kDistance,
  kImpossibleTravel,
  kNewCountry,
  kNewCurrency,
  kNewChannel,
  kHabit,
  kDismissed,  // An alert on the same purchase was labelled genuine. Its public name is "cleared".
  kRepeatedScore,
  kCarry,
  kSlowCarry,
  kEvidence,
  kSuspicion,
  kDepth,
  kGap,
  kPreviousAmount,
  kLargest1d,
  kCardFrauds,
  kFraudLikeness,
  kMerchantRun,
  kMerchantQuietRun,
  kMerchantRunAge,
  kMerchantCleanAge,
  kMerchantRunStart,
  kMerchantFraudAge,
  kAmount,
  kHour,
  kWeekday,
  kOnline,
  kCategoryAmount,
  kCategoryShare,
  kCharges1d,
  kCharges7d,
  kCharges30d,
  kMean1d,
  kMean7d,
  kMean30d,
  kMerchantCharges1d,
  kMerchantCharges7d,
  kMerchantCharges30d,
  kMerchantRate1d,
  kMerchantRate7d,
  kMerchantRate30d,
  kExcessAttempts,
};
inline constexpr size_t kSignalCount = static_cast<size_t>(Signal::kExcessAttempts) + 1;

// Signals that tell one story. A group can be muted, and gives at most one reason.
enum class Group : uint8_t {
  kReconstruction,
  kAmount,
  kPopulation,
  kPace,
  kStrangers,
  kPlace,
  kChannel,
  kCarry,
  kMerchant,
  kKnownFraud,
  kHour,
  kContext,
};
inline constexpr std::array<std::string_view, 12> kGroupNames{"reconstruction", "amount",      "population", "pace",
                                                              "strangers",      "place",       "channel",    "carry",
                                                              "merchant",       "known_fraud", "hour",       "context"};
inline constexpr size_t kGroupCount = kGroupNames.size();

struct SignalInfo {
  std::string_view name;
  Group group;
  int8_t direction;  // 1 if more can only be more suspicious, -1 if less, 0 if either.
  bool aggregate;    // One of the plain aggregates that an issuer's own trees would use.
};

const SignalInfo& info(Signal signal);
std::optional<Signal> signal_named(std::string_view name);

// A value for each signal; missing ones are NaN.
struct Signals {
  std::array<float, kSignalCount> values;

  Signals() { values.fill(kMissing); }

  float& operator[](Signal signal) { return values[static_cast<size_t>(signal)]; }
  float operator[](Signal signal) const { return values[static_cast<size_t>(signal)]; }
  bool has(Signal signal) const { return !std::isnan((*this)[signal]); }
  float or_zero(Signal signal) const { return has(signal) ? (*this)[signal] : 0; }
};

}  // namespace precedent
