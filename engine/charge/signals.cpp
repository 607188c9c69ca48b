#include "engine/charge/signals.hpp"

namespace precedent {
namespace {

constexpr std::array<SignalInfo, kSignalCount> kSignals{{
    {"novelty", Group::kReconstruction, 1, false},
    {"cohort_novelty", Group::kReconstruction, 1, false},
    {"amount_ratio", Group::kAmount, 0, true},
    {"amount_spread", Group::kAmount, 0, false},
    {"amount_rarity", Group::kPopulation, 1, false},
    {"amount_tail", Group::kPopulation, 0, false},
    {"pace", Group::kPace, 1, false},
    {"burst", Group::kPace, 1, false},
    {"strangers", Group::kStrangers, 1, false},
    {"distance", Group::kPlace, 1, false},
    {"impossible_travel", Group::kPlace, 1, false},
    {"new_country", Group::kPlace, 1, false},
    {"new_currency", Group::kPlace, 1, false},
    {"new_channel", Group::kChannel, 1, false},
    {"habit", Group::kContext, -1, false},
    {"cleared", Group::kContext, -1, false},
    {"repeated_score", Group::kCarry, 1, false},
    {"carry", Group::kCarry, 1, false},
    {"slow_carry", Group::kCarry, 1, false},
    {"evidence", Group::kContext, 1, false},
    {"suspicion", Group::kContext, 1, false},
    {"depth", Group::kContext, 0, false},
    {"gap", Group::kPace, 0, true},
    {"previous_amount", Group::kCarry, 0, true},
    {"largest_1d", Group::kCarry, 0, true},
    {"card_frauds", Group::kKnownFraud, 1, true},
    {"fraud_likeness", Group::kKnownFraud, 1, false},
    {"merchant_run", Group::kMerchant, 1, false},
    {"merchant_quiet_run", Group::kMerchant, 1, false},
    {"merchant_run_age", Group::kMerchant, 0, false},
    {"merchant_clean_age", Group::kMerchant, 0, false},
    {"merchant_run_start", Group::kMerchant, 0, false},
    {"merchant_fraud_age", Group::kMerchant, -1, false},
    {"amount", Group::kAmount, 0, true},
    {"hour", Group::kHour, 0, true},
    {"weekday", Group::kHour, 0, true},
    {"online", Group::kChannel, 0, true},
    {"category_amount", Group::kPopulation, 0, true},
    {"category_share", Group::kPopulation, 0, true},
    {"charges_1d", Group::kPace, 0, true},
    {"charges_7d", Group::kPace, 0, true},
    {"charges_30d", Group::kContext, 0, true},
    {"mean_1d", Group::kCarry, 0, true},
    {"mean_7d", Group::kCarry, 0, true},
    {"mean_30d", Group::kContext, 0, true},
    {"merchant_charges_1d", Group::kMerchant, 0, true},
    {"merchant_charges_7d", Group::kMerchant, 0, true},
    {"merchant_charges_30d", Group::kMerchant, 0, true},
    {"merchant_rate_1d", Group::kMerchant, 1, true},
    {"merchant_rate_7d", Group::kMerchant, 1, true},
    {"merchant_rate_30d", Group::kMerchant, 1, true},
    {"excess_attempts", Group::kPace, 1, false},
    {"crowd", Group::kKeys, 1, false},
}};

}  // namespace

const SignalInfo& info(Signal signal) { return kSignals.at(static_cast<size_t>(signal)); }

std::optional<Signal> signal_named(std::string_view name) {
  for (size_t i = 0; i < kSignalCount; ++i) {
    if (kSignals[i].name == name) return static_cast<Signal>(i);
  }
  return std::nullopt;
}

}  // namespace precedent
