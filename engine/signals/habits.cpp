#include "engine/signals/habits.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace precedent {
namespace {

constexpr size_t kWindow = 128;      // Vouchers that make up a habit. Older ones still serve as precedents.
constexpr size_t kEnoughToTell = 5;  // Vouchers with a field, before a value of it can be called new.
constexpr size_t kRecent = 64;       // Vouchers that show how often the card tries a new merchant.
constexpr float kBorrowedCharges = 2;
constexpr float kClipMultiple = 2.5;
constexpr float kNearbyKm = 150;

// Whether any voucher had a field at all, and whether one had this charge's value.
struct Acquaintance {
  size_t known = 0;
  size_t same = 0;

  void count(bool has_field, bool equal) {
    known += static_cast<size_t>(has_field);
    same += static_cast<size_t>(has_field && equal);
  }
  float is_new(bool charge_has_field) const {
    if (!charge_has_field || known < kEnoughToTell) return kMissing;
    return same == 0 ? 1 : 0;
  }
};

void describe_amount(float amount, std::span<const float> past, float population_mean, Signals& signals, Facts& facts) {
  const float borrowed = past.size() < kEnoughToTell && !std::isnan(population_mean) ? kBorrowedCharges : 0;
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
    const float clipped = std::min(earlier, kClipMultiple * mean);
    clipped_sum += clipped;
    clipped_squares += (clipped - mean) * (clipped - mean);
  }
  const float deviation = std::sqrt((clipped_squares + kBorrowedCharges * mean * mean) / (count + kBorrowedCharges));
  facts.usual_amount = mean;
  facts.usual_is_own = static_cast<float>(past.size()) > borrowed;
  if (!(amount > 0) || !(deviation > 0)) return;
  signals[Signal::kAmountRatio] = std::log(amount / mean);
  signals[Signal::kAmountSpread] = (amount - clipped_sum / count) / deviation;
}

// Finds the nearest place on a flat map, which is cheap, so that only one true distance has to be computed.
class NearestPlace {
 public:
  explicit NearestPlace(Place from)
      : from_(from), east_scale_(std::cos(static_cast<float>(from.lat / Place::kPerDegree * M_PI / 180))) {}

  void offer(Place place) {
    constexpr auto kFullTurn = static_cast<float>(360 * Place::kPerDegree);
    const auto north = static_cast<float>(place.lat - from_.lat);
    const float around = std::abs(static_cast<float>(place.lon - from_.lon));
    const float east = std::min(around, kFullTurn - around) * east_scale_;
    const float squared = north * north + east * east;
    ++count_;
    if (squared >= best_squared_) return;
    best_squared_ = squared;
    best_ = place;
  }

  size_t count() const { return count_; }
  double kilometres() const { return kilometres_between(from_, best_); }

 private:
  Place from_;
  float east_scale_;
  Place best_;
  float best_squared_ = INFINITY;
  size_t count_ = 0;
};

}  // namespace

void describe_habits(const Past& past, float population_mean, Signals& signals, Facts& facts) {
  const Entry& charge = past.charge();
  std::array<float, kWindow> amounts;
  size_t amount_count = 0;
  Acquaintance merchant;
  Acquaintance country;
  Acquaintance currency;
  Acquaintance channel;
  NearestPlace nearest(charge.place);
  const bool in_person = charge.has_place && !charge.online;
  size_t recent_new_merchants = 0;
  int64_t newest_ms = 0;
  int64_t oldest_ms = 0;
  past.walk([&](const Entry& entry) {
    if (!past.vouches(entry)) return true;
    if (facts.vouchers++ == 0) newest_ms = entry.time_ms;
    oldest_ms = entry.time_ms;
    recent_new_merchants += static_cast<size_t>(entry.new_merchant && facts.vouchers <= kRecent);
    if (comparable(entry.unit, charge.unit)) amounts[amount_count++] = entry.amount;
    merchant.count(entry.merchant != 0, entry.merchant == charge.merchant);
    country.count(entry.country != 0, entry.country == charge.country);
    currency.count(entry.currency != 0, entry.currency == charge.currency);
    channel.count(entry.has_channel, entry.online == charge.online);
    if (in_person && entry.has_place && !entry.online) nearest.offer(entry.place);
    return facts.vouchers < kWindow;
  });

  signals[Signal::kDepth] = static_cast<float>(facts.vouchers);
  // Two charges in a day are borrowed, so that a new card starts at a typical pace.
  facts.charges_a_day = (static_cast<double>(facts.vouchers) + 2) / (in_days(newest_ms - oldest_ms) + 1);
  facts.new_merchant = charge.merchant != 0 && merchant.same == 0;
  facts.new_merchant_share =
      static_cast<float>(recent_new_merchants + 2) / static_cast<float>(std::min(facts.vouchers, kRecent) + 3);
  describe_amount(charge.is_spending() ? charge.amount : 0, std::span(amounts).first(amount_count), population_mean,
                  signals, facts);
  signals[Signal::kNewCountry] = country.is_new(charge.country != 0);
  signals[Signal::kNewCurrency] = currency.is_new(charge.currency != 0);
  signals[Signal::kNewChannel] = channel.is_new(charge.has_channel);
  if (nearest.count() >= kEnoughToTell) {
    facts.nearest_km = nearest.kilometres();
    signals[Signal::kDistance] = facts.nearest_km > kNearbyKm ? 1 : 0;
  }
}

void describe_precedents(const Past& past, std::span<const Neighbour> precedents, Signals& signals) {
  constexpr float kAlike = 0.9;
  constexpr float kAmountTolerance = 1.35;
  constexpr size_t kHabitDays = 3;
  const Entry& charge = past.charge();
  std::array<int64_t, kHabitDays> days{};
  size_t day_count = 0;
  bool cleared = false;
  for (const Neighbour& precedent : precedents) {
    const Entry& entry = past.memory()[precedent.slot];
    const bool same_merchant = charge.merchant != 0 && entry.merchant == charge.merchant;
    const bool alike =
        same_merchant || (charge.merchant == 0 && precedent.cosine >= kAlike && entry.country == charge.country);
    if (!alike || charge.amount > entry.amount * kAmountTolerance || entry.amount > charge.amount * kAmountTolerance) {
      continue;
    }
    cleared = cleared || (entry.label == Label::kGenuine && entry.score >= kAlertScore);
    const int64_t day = floor_div(entry.time_ms, kDayMs);
    const bool counted = std::find(days.begin(), days.begin() + day_count, day) != days.begin() + day_count;
    if (!counted && day_count < kHabitDays) days[day_count++] = day;
  }
  signals[Signal::kCleared] = cleared ? 1 : 0;
  signals[Signal::kHabit] = cleared ? 1 : static_cast<float>(day_count) / kHabitDays;
}

}  // namespace precedent
