#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/base/units.hpp"

namespace precedent {

// The signals that every configuration has, and that are stored with an answer, so new ones go at the end. SignalList
// has the rest. docs/signals.md defines each.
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
  kCrowd,
};
inline constexpr size_t kSignalCount = static_cast<size_t>(Signal::kCrowd) + 1;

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
  kColumns,
  kKeys,
  kExposure,
  kContext,
};
inline constexpr std::array<std::string_view, 15> kGroupNames{
    "reconstruction", "amount",      "population", "pace",    "strangers", "place",    "channel", "carry",
    "merchant",       "known_fraud", "hour",       "columns", "keys",      "exposure", "context"};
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
  // The rest are not stored.
  std::vector<float> listed;    // Those that a SignalList adds.
  std::vector<uint32_t> cells;  // The charge's value of each of its columns, from which a model completes them.
  bool has_gaps = false;        // A flood kept some of the card's attempts from being remembered.
  bool has_own_key = false;     // It has a key that is personal in fact, and its card has a habit in that column.
  int64_t known_from_ms = kDistantPastMs;  // Before this, one of the charge's columns had not begun to arrive.

  Signals() { values.fill(kMissing); }

  float& operator[](Signal signal) { return values[static_cast<size_t>(signal)]; }
  float operator[](Signal signal) const { return values[static_cast<size_t>(signal)]; }
  // By its place in the SignalList.
  float at(size_t index) const {
    if (index < kSignalCount) return values[index];
    return index - kSignalCount < listed.size() ? listed[index - kSignalCount] : kMissing;
  }
  bool has(Signal signal) const { return !std::isnan((*this)[signal]); }
  float or_zero(Signal signal) const { return has(signal) ? (*this)[signal] : 0; }
};

}  // namespace precedent
