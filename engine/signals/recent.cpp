#include "engine/signals/recent.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/signals/attempts.hpp"
#include "engine/signals/habits.hpp"

namespace precedent {

void describe_pace(const Past& past, Signals& signals, Facts& facts) {
  const Parameters& tuned = past.parameters();
  constexpr size_t kLongestStreak = 8;
  const Entry& charge = past.charge();
  if (charge.refund) return;
  size_t seen = 0;
  size_t same_day = 0;
  // A streak of new merchants: distinct, within a day, and each as new to the card as this one.
  std::array<uint32_t, kLongestStreak> streak{charge.merchant};
  facts.strangers = facts.new_merchant ? 1 : 0;
  bool in_streak = facts.new_merchant;
  past.walk([&](const Entry& entry) {
    if (entry.refund) return true;
    const int64_t age_ms = charge.time_ms - entry.time_ms;
    const bool timed = charge.has_hour && entry.has_hour;
    same_day += static_cast<size_t>(!timed && age_ms < kDayMs);
    // Charges that share a bare date are taken as spread evenly over it.
    const int64_t span_ms = timed ? age_ms : std::max(age_ms, 2 * kDayMs / static_cast<int64_t>(same_day + 1));
    if (++seen == 1 && timed) signals[Signal::kGap] = log1p_of(static_cast<float>(age_ms) / kSecondMs);
    if (seen == 2 || (seen > 2 && !timed && age_ms < kDayMs))
      facts.burst_ms = std::max(span_ms, tuned.shortest_burst_ms);
    in_streak = in_streak && age_ms < kDayMs && entry.new_merchant && entry.label != Label::kGenuine &&
                facts.strangers < kLongestStreak;
    if (in_streak && std::ranges::find(streak, entry.merchant) == streak.end())
      streak[facts.strangers++] = entry.merchant;
    return seen < 2 || in_streak || (!timed && age_ms < kDayMs);
  });
  // A bare date is often that on which a batch was booked, so a day's charges are set against the card's other batches.
  const double usual = same_day > 0 ? std::max(facts.charges_a_day, facts.usual_batch) : facts.charges_a_day;
  if (seen >= 2) signals[Signal::kPace] = static_cast<float>(-std::log(in_days(facts.burst_ms) * usual));
  if (charge.merchant != 0) {
    signals[Signal::kStrangers] = -static_cast<float>(facts.strangers) * std::log(facts.new_merchant_share);
  }
}

void describe_burst(const Past& past, Signals& signals, Facts& facts) {
  const Parameters& tuned = past.parameters();
  const Entry& charge = past.charge();
  if (charge.refund || !charge.has_hour) return;
  // A new merchant counts for more on a card that seldom tries one.
  const auto weight = [&, newness = -std::log(facts.new_merchant_share)](bool is_new) {
    return tuned.burst_per_charge + (is_new ? newness : 0);
  };
  float earlier = 0;
  past.walk([&](const Entry& entry) {
    const int64_t age_ms = charge.time_ms - entry.time_ms;
    if (age_ms > tuned.burst_reach_ms) return false;
    if (entry.refund || entry.habitual || !entry.has_hour || entry.label == Label::kGenuine) return true;
    earlier += weight(entry.new_merchant) * std::exp(-static_cast<float>(age_ms) / tuned.burst_fade_ms);
    if (facts.previous_ms == 0) facts.previous_ms = std::max<int64_t>(age_ms, 1);
    return true;
  });
  const float habit = signals.or_zero(Signal::kHabit);
  signals[Signal::kBurst] = earlier * weight(facts.new_merchant) * (1 - habit * habit);
}

void describe_attempts(const Past& past, Signals& signals, Facts& facts) {
  const Parameters& tuned = past.parameters();
  const Entry& charge = past.charge();
  if (charge.refund || !charge.has_hour) return;
  size_t in_short = 1;
  size_t in_day = 1;
  past.walk([&](const Entry& entry) {
    const int64_t age_ms = charge.time_ms - entry.time_ms;
    if (age_ms > kDayMs) return false;
    const bool counts = !entry.refund && entry.has_hour && entry.label != Label::kGenuine;
    in_short += static_cast<size_t>(counts && age_ms <= tuned.attempts_window_ms);
    in_day += static_cast<size_t>(counts);
    return true;
  });
  const double by_day = static_cast<double>(in_day) / tuned.attempts_per_day;
  const bool is_short = static_cast<double>(in_short) >= by_day;

  facts.attempts_ms = is_short ? tuned.attempts_window_ms : kDayMs;
  const double excess =
      std::max(static_cast<double>(in_short), by_day) - std::max(tuned.attempts_allowed, facts.charges_a_day);
  signals[Signal::kExcessAttempts] = static_cast<float>(std::max(0.0, excess));
}

void describe_travel(const Past& past, Signals& signals, Facts& facts) {
  const Parameters& tuned = past.parameters();
  const Entry& charge = past.charge();
  const auto in_person = [](const Entry& entry) {
    return !entry.online && !entry.refund && entry.has_hour && (entry.has_place || entry.country != 0);
  };
  if (!in_person(charge)) return;
  signals[Signal::kImpossibleTravel] = 0;
  // The charge is checked against all of the last day, since a clone's second charge follows its own first.
  const Entry* elsewhere = nullptr;
  size_t seen = 0;
  past.walk([&](const Entry& entry) {
    const int64_t age_ms = charge.time_ms - entry.time_ms;
    if (age_ms > tuned.round_trip_ms || ++seen > 32) return false;
    if (!in_person(entry) || entry.label == Label::kFraud) return true;
    bool impossible = false;
    if (entry.has_place && charge.has_place) {
      // No two places are further apart than their differences in latitude and longitude added up.
      constexpr double kKmPerStep = 111.2 / Place::kPerDegree;
      const double reach_km = tuned.travel_slack_km + tuned.fastest_km_per_hour * static_cast<double>(age_ms) / kHourMs;
      const double steps = std::abs(entry.place.lat - charge.place.lat) + std::abs(entry.place.lon - charge.place.lon);
      const double km = steps * kKmPerStep > reach_km ? kilometres_between(entry.place, charge.place) : 0;
      impossible = km > reach_km;
      if (impossible) facts.travelled_km = km;
    } else if (entry.country != 0 && charge.country != 0) {
      const bool abroad = entry.country != charge.country;
      if (abroad && elsewhere == nullptr) elsewhere = &entry;
      impossible = abroad ? age_ms < tuned.border_ms : elsewhere != nullptr;
    }
    if (!impossible) return true;
    facts.travelled_ms = facts.travelled_km > 0 ? age_ms : charge.time_ms - elsewhere->time_ms;
    // Of two places that cannot both be true, the one that the card knows is the cardholder's.
    const bool unfamiliar = signals.or_zero(Signal::kDistance) > 0 || signals.or_zero(Signal::kNewCountry) > 0;
    const bool can_tell = signals.has(Signal::kDistance) || signals.has(Signal::kNewCountry);
    signals[Signal::kImpossibleTravel] = unfamiliar || !can_tell ? 1 : 0;
    return false;
  });
}

void describe_carry(const Past& past, Signals& signals, Facts& facts) {
  const Parameters& tuned = past.parameters();
  const Entry& charge = past.charge();
  float carry = 0;
  float slow_carry = 0;
  float kept = 1;
  float repeated = 0;
  past.walk([&](const Entry& entry) {
    const int64_t age_ms = charge.time_ms - entry.time_ms;
    if (age_ms > tuned.carry_reach_ms) return false;
    if (entry.refund) return true;
    const auto age_days = static_cast<float>(in_days(age_ms));
    if (entry.label == Label::kGenuine) {
      // An alert labelled genuine shows that the cardholder had the card, so `carry` ignores what came before it.
      if (entry.score >= kAlertScore) kept = 0;
      return true;
    }
    // Charges that share a bare date have no order, so none of them follows another.
    if (age_ms == 0 && !charge.has_hour) return true;
    if (kept > 0.01F) {
      const float excess = std::min(entry.evidence - tuned.ordinary_evidence, tuned.most_carry_from_one);
      if (excess > 0) {
        carry += kept * excess * std::exp(-age_days / tuned.carry_fade_days);
        facts.odd_charges += static_cast<size_t>(excess > 1 && age_days < 2 * tuned.carry_fade_days);
      } else {
        kept *=
            1 + tuned.carry_drain * excess /
                    tuned.ordinary_evidence;  // Ordinary charges in between are the cardholder's, going on as usual.
      }
    }
    if (entry.evidence > tuned.slow_carry_from) {
      slow_carry += std::min(entry.evidence - tuned.slow_carry_from, tuned.most_slow_carry_from_one) *
                    std::exp(-age_days / tuned.slow_carry_fade_days);
    }
    if (entry.score >= kAlertScore && age_ms <= kDayMs && entry.merchant == charge.merchant &&
        entry.category == charge.category &&
        std::abs(entry.amount - charge.amount) <= tuned.repeat_tolerance * entry.amount) {
      repeated = std::max(repeated, entry.score);
    }
    return true;
  });
  signals[Signal::kCarry] = carry;
  signals[Signal::kSlowCarry] = slow_carry;
  // Habits are exempt, or a daily purchase would inherit its first alert's score for ever.
  signals[Signal::kRepeatedScore] = charge.refund || signals.or_zero(Signal::kHabit) >= 1 ? 0 : repeated;
}

void describe_totals(const Past& past, float scale, Signals& signals) {
  struct Window {
    int64_t span_ms;
    Signal count;
    Signal mean;
  };
  constexpr std::array<Window, 3> kWindows{{{kDayMs, Signal::kCharges1d, Signal::kMean1d},
                                            {7 * kDayMs, Signal::kCharges7d, Signal::kMean7d},
                                            {30 * kDayMs, Signal::kCharges30d, Signal::kMean30d}}};
  const Entry& charge = past.charge();
  float count = charge.is_spending() ? 1 : 0;
  float sum = count * charge.amount;
  float largest = 0;
  float frauds = 0;
  size_t open = 0;
  signals[Signal::kPreviousAmount] = kMissing;
  const auto close_before = [&](int64_t age_ms) {
    for (; open < kWindows.size() && age_ms > kWindows[open].span_ms; ++open) {
      signals[kWindows[open].count] = count;
      if (count > 0) signals[kWindows[open].mean] = log1p_of(scale * sum / count);
    }
  };
  past.walk([&](const Entry& entry) {
    close_before(charge.time_ms - entry.time_ms);
    if (open == kWindows.size()) return false;
    if (entry.label == Label::kFraud) {
      ++frauds;
    } else if (entry.is_spending()) {
      if (!signals.has(Signal::kPreviousAmount)) signals[Signal::kPreviousAmount] = log1p_of(scale * entry.amount);
      if (open == 0) largest = std::max(largest, entry.amount);
      ++count;
      sum += entry.amount;
    }
    return true;
  });
  close_before(kDistantFutureMs);
  signals[Signal::kLargest1d] = log1p_of(scale * largest);
  signals[Signal::kCardFrauds] = frauds;
}

void describe_latest(const Past& past, const Moment& time, const Population& population, float scale,
                     Signals& signals) {
  constexpr size_t kMostCharges = 32;
  const Entry& charge = past.charge();
  if (signals.listed.empty() || !charge.is_spending()) return;
  size_t seen = 0;
  Spread hour;
  Spread night;
  Spread morning;
  Spread rarity;
  hour.add(charge.amount);
  past.walk([&](const Entry& entry) {
    const int64_t age_ms = charge.time_ms - entry.time_ms;
    if (!entry.is_spending() || entry.label == Label::kFraud) return age_ms <= 30 * kDayMs;
    const bool is_timed = entry.has_hour && charge.has_hour;
    const float hours = static_cast<float>(floor_mod(time.local_ms() - age_ms, kDayMs)) / kHourMs;
    const float own_rarity = entry.no_rate ? kMissing : population.rarity_of(entry, scale * entry.amount);
    if (++seen == 1) SignalList::of(signals, OfCard::kPreviousRarity) = own_rarity;
    if (seen == 1 && is_timed) SignalList::of(signals, OfCard::kPreviousHour) = hours;
    if (seen == 2) SignalList::of(signals, OfCard::kSecondAmount) = log1p_of(scale * entry.amount);
    if (age_ms > 2 * kDayMs) return seen < 2;
    if (!std::isnan(own_rarity)) rarity.add(own_rarity);
    if (is_timed) {
      night.add(std::abs(hours - 12) / 12);
      morning.add(hours < 12 ? 1 : 0);
      if (age_ms <= kHourMs) hour.add(entry.amount);
    }
    return seen < kMostCharges;
  });
  const auto mean_of = [](const Spread& spread) {
    return spread.count > 0 ? static_cast<float>(spread.mean()) : kMissing;
  };
  SignalList::of(signals, OfCard::kNight2d) = mean_of(night);
  SignalList::of(signals, OfCard::kMorning2d) = mean_of(morning);
  SignalList::of(signals, OfCard::kRarity2d) = mean_of(rarity);
  if (charge.has_hour) SignalList::of(signals, OfCard::kMean1h) = log1p_of(scale * mean_of(hour));
}

}  // namespace precedent
