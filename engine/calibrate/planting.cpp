#include "engine/calibrate/planting.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/base/text.hpp"

namespace precedent {

namespace {

constexpr size_t kMostTries = 100;

bool lists(const std::vector<std::string>& values, std::string_view text) {
  return std::ranges::any_of(values, [&](const std::string& value) { return tag_of(value) == tag_of(text); });
}

void scale_amount(Charge& charge, double factor) {
  constexpr auto kMostTicks = static_cast<double>(Amount::kMaxMajor * Amount::kPerMajor);
  charge.amount.ticks = std::llround(std::clamp(static_cast<double>(charge.amount.ticks) * factor, 1.0, kMostTicks));
}

template <class Item>
const Item& any_of_them(const std::vector<Item>& items, Random& random) {
  return items[random.below(items.size())];
}

}  // namespace

// What all of an incident's charges have in common.
struct Planter::Incident {
  int64_t start_ms = 0;
  double amount_factor = 1;
  size_t draws = 1;          // A number that shows risk is the highest of this many.
  double risky_share = 0;    // Of its charges, those that have a category's risky value.
  bool stays_local = false;  // Its charges are made where their victims' are.
  uint64_t thief = 0;        // Names the values of its personal keys.
};

Planter::Planter(std::span<const AttributeSpec> columns, size_t history_size, size_t every)
    : pool_(columns, std::clamp<size_t>(history_size / 16, 100, 30'000)), every_(every) {}

void Planter::advance(const Charge& next, bool may_start, std::vector<Event>& planted) {
  for (; !waiting_.empty() && waiting_.begin()->first < next.time.unix_ms; waiting_.erase(waiting_.begin())) {
    Event& event = planted.emplace_back();
    event.is_planted = true;
    event.record.charge = std::move(waiting_.begin()->second);
  }
  pool_.add(next);
  if (!may_start || !pool_.is_ready() || ++owed_ < 0) return;
  const size_t before = waiting_.size();
  // Not when the history is busiest: thieves keep their own hours.
  start(next.time.unix_ms + static_cast<int64_t>(random_.uniform() * kDayMs));
  owed_ -= static_cast<int64_t>((waiting_.size() - before) * every_);
}

void Planter::start(int64_t time_ms) {
  constexpr double kAcrossCards = 0.13;  // They are larger, and so make up about half of the charges.
  Incident incident{.start_ms = time_ms,
                    .amount_factor = log_uniform(1, 5),
                    .draws = static_cast<size_t>(random_.between(2, 9)),
                    .risky_share = random_.chance(0.5) ? random_.uniform(0, 0.3) : 0,
                    .stays_local = random_.chance(0.5),
                    .thief = ++made_};
  std::vector<size_t> keys;
  for (size_t i = 0; i < pool_.columns().size(); ++i) {
    const ChargePool::Values& values = pool_.columns()[i];
    if (values.spec.kind == AttributeSpec::Kind::kKey && !values.groups.empty() && !values.is_the_cards)
      keys.push_back(i);
  }
  !keys.empty() && random_.chance(kAcrossCards) ? plant_across_cards(incident, any_of_them(keys, random_))
                                                : plant_on_one_card(incident);
}

// Of being taken for an incident. Thieves seldom get the values that are declared safe.
double Planter::chance_of(const Charge& donor) const {
  double chance = 1;
  std::string spare;
  for (const ChargePool::Values& values : pool_.columns()) {
    if (!values.spec.safe.empty() && lists(values.spec.safe, values.column.text(donor, spare))) chance *= 0.1;
  }
  return chance;
}

const Charge& Planter::pick_donor(const ChargePool::Group& among) {
  for (size_t tries = 1;; ++tries) {
    const Charge& donor = pool_[any_of_them(among, random_)];
    if (tries == kMostTries || random_.chance(chance_of(donor))) return donor;
  }
}

// Evenly among values, so that rare ones are covered.
const ChargePool::Group& Planter::pick_group(const std::vector<ChargePool::Group>& groups) {
  for (size_t tries = 1;; ++tries) {
    const ChargePool::Group& group = any_of_them(groups, random_);
    if (tries == kMostTries || random_.chance(chance_of(pool_[any_of_them(group, random_)]))) return group;
  }
}

// Charges that share a value of some category.
const ChargePool::Group& Planter::pick_donors() {
  std::vector<const ChargePool::Values*> categories;
  for (const ChargePool::Values& values : pool_.columns()) {
    if (values.spec.kind == AttributeSpec::Kind::kCategory && values.groups.size() > 1 && !values.is_the_cards)
      categories.push_back(&values);
  }
  return categories.empty() ? pool_.all() : pick_group(any_of_them(categories, random_)->groups);
}

void Planter::plant_on_one_card(Incident& incident) {
  const Charge& victim = pool_[any_of_them(pool_.cards(), random_).back()];
  const ChargePool::Group& donors = pick_donors();
  const bool is_slow = random_.chance(0.2);
  const double gap_ms = is_slow ? log_uniform(0.5, 4) * kDayMs : log_uniform(2, 360) * kMinuteMs;
  const int count = is_slow ? random_.between(4, 10) : random_.between(1, 7);
  // Some repeat one purchase for ever more, and some try the card with small amounts first.
  const std::optional<Charge> repeated =
      is_slow || random_.chance(0.1) ? std::optional(pick_donor(donors)) : std::nullopt;
  const double growth = repeated ? random_.uniform(1.1, 1.7) : 1;
  const int tests = !repeated && random_.chance(0.15) ? random_.between(1, 4) : 0;
  int64_t time_ms = incident.start_ms;
  for (int i = -tests; i < count; ++i) {
    Charge charge = repeated ? *repeated : pick_donor(donors);
    scale_amount(charge, i < 0      ? log_uniform(0.01, 0.1)
                         : repeated ? std::pow(growth, i - count / 3.0)
                                    : incident.amount_factor);
    plant(incident, victim, std::move(charge), time_ms);
    time_ms += static_cast<int64_t>(random_.exponential(gap_ms));
  }
}

void Planter::plant_across_cards(Incident& incident, size_t key) {
  const ChargePool::Values& values = pool_.columns()[key];
  // A thief's own device goes to many merchants. Any other key is one that honest cards use too.
  const ChargePool::Group* donors = &pick_donors();
  std::string spare;
  for (size_t tries = 0;
       tries < kMostTries && values.spec.personal && values.column.text(pool_[donors->front()], spare).empty(); ++tries)
    donors = &pick_donors();
  if (!values.spec.personal) donors = &pick_group(values.groups);
  if (!values.spec.personal && random_.chance(0.3)) incident.amount_factor = log_uniform(0.02, 0.3);
  const bool shares_thief = values.spec.personal || random_.chance(0.2);
  const double span_ms = log_uniform(0.5, 21 * 24) * kHourMs;
  for (auto left = static_cast<int>(log_uniform(6, 50)); left > 0; --left) {
    const Charge& victim = pool_[any_of_them(pool_.cards(), random_).back()];
    if (!shares_thief) incident.thief = ++made_;
    auto time_ms = incident.start_ms + static_cast<int64_t>(random_.uniform() * span_ms);
    do {
      Charge charge = pick_donor(*donors);
      scale_amount(charge, incident.amount_factor);
      plant(incident, victim, std::move(charge), time_ms);
      time_ms += static_cast<int64_t>(log_uniform(1, 120) * kMinuteMs);
    } while (random_.chance(0.25));
  }
}

void Planter::raise_risk(const Incident& incident, Charge& charge) {
  std::string spare;
  for (const ChargePool::Values& values : pool_.columns()) {
    const AttributeSpec& spec = values.spec;
    if (values.column.text(charge, spare).empty()) continue;
    if (!spec.risky.empty() && random_.chance(incident.risky_share))
      set_text(charge, spec.name, any_of_them(spec.risky, random_));
    for (size_t i = 1; spec.higher_is_riskier && i < incident.draws; ++i) {
      const std::string other(values.column.text(pool_[any_of_them(pool_.all(), random_)], spare));
      if (plain_number(other) > plain_number(values.column.text(charge, spare))) set_text(charge, spec.name, other);
    }
  }
}

void Planter::plant(const Incident& incident, const Charge& victim, Charge charge, int64_t time_ms) {
  charge.id = fmt::format("planted{}{}", '\0', ++made_);
  charge.card = victim.card;
  charge.time = {time_ms, victim.time.offset_minutes, victim.time.has_hour};
  if (!charge.time.has_hour) charge.time.unix_ms += kDayMs - floor_mod(charge.time.local_ms(), kDayMs);
  if (incident.stays_local && !charge.online.value_or(false) && !victim.online.value_or(false)) {
    charge.place = victim.place;
    charge.city = victim.city;
    charge.country = victim.country;
  }
  std::string spare;
  for (const ChargePool::Values& values : pool_.columns()) {
    if (values.is_the_cards) set_text(charge, values.spec.name, values.column.text(victim, spare));
    if (values.spec.personal && !values.column.text(charge, spare).empty())
      set_text(charge, values.spec.name, fmt::format("planted {}", incident.thief));
  }
  raise_risk(incident, charge);
  waiting_.emplace(charge.time.unix_ms, std::move(charge));
}

}  // namespace precedent
