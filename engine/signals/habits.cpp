#include "engine/signals/habits.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace precedent {
namespace {

constexpr size_t kWindow = 128;      // Trusted charges that make up a habit. Older ones still serve as precedents.
constexpr size_t kEnoughToTell = 5;  // Trusted charges with a field, before a value of it can be called new.
constexpr size_t kRecent = 64;       // Trusted charges that show how often the card tries a new merchant.

using TrustedCharges = std::span<const Entry* const>;

// 1 if no trusted charge has the charge's value of a field, and 0 if one has. Missing unless enough have the field at
// all.
template <class Field>
float is_new(TrustedCharges trusted, const Entry& charge, Field field) {
  if (field(charge) == 0) return kMissing;
  size_t known = 0;
  bool same = false;
  for (const Entry* entry : trusted) {
    known += static_cast<size_t>(field(*entry) != 0);
    same = same || field(*entry) == field(charge);
    if (same && known >= kEnoughToTell) return 0;
  }
  return known >= kEnoughToTell ? 1 : kMissing;
}

void describe_amount(const Parameters& tuned, float amount, std::span<const float> past, float population_mean,
                     Signals& signals, Facts& facts) {
  const float borrowed = past.size() < kEnoughToTell && !std::isnan(population_mean) ? tuned.borrowed_charges : 0;
  const float count = static_cast<float>(past.size()) + borrowed;
  if (count == 0) return;
  const float prior = borrowed > 0 ? borrowed * population_mean : 0;
  float sum = prior;
  for (const float earlier : past) sum += earlier;
  const float mean = sum / count;
  // The spread is measured with large charges clipped, or a thief's matured charges would widen it.
  float clipped_sum = prior;
  float clipped_squares = 0;
  for (const float earlier : past) {
    const float clipped = std::min(earlier, tuned.amount_clip_multiple * mean);
    clipped_sum += clipped;
    clipped_squares += (clipped - mean) * (clipped - mean);
  }
  const float deviation =
      std::sqrt((clipped_squares + tuned.borrowed_charges * mean * mean) / (count + tuned.borrowed_charges));
  facts.usual_is_own = !past.empty();
  facts.usual_amount = past.empty() ? mean : (sum - prior) / static_cast<float>(past.size());
  if (!(amount > 0) || !(deviation > 0)) return;
  signals[Signal::kAmountRatio] = std::log(amount / mean);
  signals[Signal::kAmountSpread] = (amount - clipped_sum / count) / deviation;
}

// The nearest place is sought on a flat map, which is cheap, and no further once one is surely nearby.
void describe_distance(const Parameters& tuned, TrustedCharges trusted, const Entry& charge, Signals& signals,
                       Facts& facts) {
  constexpr auto kFullTurn = static_cast<float>(360 * Place::kPerDegree);
  constexpr auto kSurelyNearby = static_cast<float>(Place::kPerDegree);  // 111 km.
  if (!charge.has_place || charge.online) return;
  const float east_scale = std::cos(static_cast<float>(charge.place.lat / Place::kPerDegree * M_PI / 180));
  float least = INFINITY;
  Place nearest;
  size_t known = 0;
  for (const Entry* entry : trusted) {
    if (!entry->has_place || entry->online) continue;
    const auto north = static_cast<float>(entry->place.lat - charge.place.lat);
    const float around = std::abs(static_cast<float>(entry->place.lon - charge.place.lon));
    const float east = std::min(around, kFullTurn - around) * east_scale;
    if (north * north + east * east < least) {
      least = north * north + east * east;
      nearest = entry->place;
    }
    if (++known >= kEnoughToTell && least < kSurelyNearby * kSurelyNearby) break;
  }
  if (known < kEnoughToTell) return;
  facts.nearest_km = least < kSurelyNearby * kSurelyNearby ? 0 : kilometres_between(charge.place, nearest);
  signals[Signal::kDistance] = facts.nearest_km > tuned.nearby_km ? 1 : 0;
}

// Whether the card is on a trip: for more than a day it has been used in person here and nowhere else, and nothing
// was declined. A clone is soon interrupted by the cardholder's own charges at home.
bool has_arrived(const Past& past) {
  const Parameters& tuned = past.parameters();
  const Entry& charge = past.charge();
  bool arrived = false;
  past.walk([&](const Entry& entry) {
    if (entry.online || entry.refund) return true;
    const bool near =
        !entry.has_place || !charge.has_place || kilometres_between(entry.place, charge.place) <= tuned.nearby_km;
    if (!near || entry.country != charge.country || entry.has_place != charge.has_place ||
        !entry.vouches(charge.time_ms))
      return false;
    arrived = charge.time_ms - entry.time_ms > kDayMs;
    return !arrived;
  });
  return arrived && !charge.online;
}

}  // namespace

void describe_habits(const Past& past, float population_mean, Signals& signals, Facts& facts) {
  const Entry charge = past.charge();
  std::array<const Entry*, kWindow> found;
  std::array<float, kWindow> amounts;
  size_t count = 0;
  bool knows_merchant = false;
  const Past::Days days = past.walk_trusted([&](const Entry& entry) {
    amounts[count] = entry.amount;
    found[count++] = &entry;
    knows_merchant |= entry.merchant == charge.merchant;
    return count < kWindow;
  });

  const TrustedCharges trusted = std::span(found).first(count);
  const TrustedCharges recent = trusted.first(std::min(count, kRecent));
  size_t new_merchants = 0;
  for (const Entry* entry : recent) new_merchants += static_cast<size_t>(entry->new_merchant);

  signals[Signal::kDepth] = static_cast<float>(count);
  // A prior of two charges in one day, so that a new card starts at a typical pace.
  facts.charges_a_day = (static_cast<double>(count) + 2) /
                        (in_days(count == 0 ? 0 : trusted.front()->time_ms - trusted.back()->time_ms) + 1);
  if (2 * days.crowded > days.all)
    facts.charges_a_day = static_cast<double>(days.crowded_charges) / static_cast<double>(days.crowded);
  facts.usual_batch = (static_cast<double>(count) + 2) / static_cast<double>(days.all + 1);
  facts.new_merchant = charge.merchant != 0 && !knows_merchant;
  facts.new_merchant_share = static_cast<float>(new_merchants + 2) / static_cast<float>(recent.size() + 3);
  describe_amount(past.parameters(), charge.is_spending() ? charge.amount : 0, std::span(amounts).first(count),
                  population_mean, signals, facts);
  signals[Signal::kNewCountry] = is_new(trusted, charge, [](const Entry& entry) { return entry.country; });
  signals[Signal::kNewCurrency] = is_new(trusted, charge, [&](const Entry& entry) { return past.currency_of(entry); });
  signals[Signal::kNewChannel] =
      is_new(trusted, charge, [](const Entry& entry) { return entry.has_channel ? 1 + int{entry.online} : 0; });
  describe_distance(past.parameters(), trusted, charge, signals, facts);
  if (signals.or_zero(Signal::kNewCountry) + signals.or_zero(Signal::kDistance) > 0 && has_arrived(past)) {
    for (const Signal place : {Signal::kNewCountry, Signal::kDistance}) {
      if (signals.has(place)) signals[place] = 0;
    }
  }
}

void describe_precedents(const Past& past, std::span<const Neighbour> precedents, Signals& signals) {
  const Parameters& tuned = past.parameters();
  constexpr size_t kHabitDays = 3;
  const Entry& charge = past.charge();
  std::array<int64_t, kHabitDays> days{};
  size_t day_count = 0;
  bool dismissed = false;
  for (const Neighbour& precedent : precedents) {
    const Entry& entry = past.memory()[precedent.slot];
    const bool same_merchant = charge.merchant != 0 && entry.merchant == charge.merchant;
    const bool alike = same_merchant || (charge.merchant == 0 && precedent.cosine >= tuned.habit_cosine &&
                                         entry.country == charge.country);
    if (!alike || charge.amount > entry.amount * tuned.habit_amount_ratio ||
        entry.amount > charge.amount * tuned.habit_amount_ratio) {
      continue;
    }
    dismissed = dismissed || (entry.label == Label::kGenuine && entry.score >= kAlertScore);
    const int64_t day = floor_div(entry.time_ms, kDayMs);
    const bool counted = std::find(days.begin(), days.begin() + day_count, day) != days.begin() + day_count;
    if (!counted && day_count < kHabitDays) days[day_count++] = day;
  }
  signals[Signal::kDismissed] = dismissed ? 1 : 0;
  signals[Signal::kHabit] = dismissed ? 1 : static_cast<float>(day_count) / kHabitDays;
}

bool is_locked_out(const Past& past) {
  bool declined_long_ago = false;
  bool has_fraud = false;
  past.walk([&](const Entry& entry) {
    declined_long_ago = declined_long_ago || (entry.declined && past.charge().time_ms - entry.time_ms >
                                                                    past.parameters().longest_lock_out_ms);
    has_fraud = entry.label == Label::kFraud;
    return !has_fraud;
  });
  return declined_long_ago && !has_fraud;
}

}  // namespace precedent
