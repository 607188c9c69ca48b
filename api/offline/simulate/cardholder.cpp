#include "api/offline/simulate/cardholder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace precedent::simulation {
namespace {

constexpr double kSettlingDays = 14;

size_t other_home_city(size_t city, Random& random) {
  return (city + 1 + random.below(World::kHomeCities - 1)) % World::kHomeCities;
}

}  // namespace

const Shop& Stage::open_shop(size_t trade, size_t city) {
  constexpr size_t kFirstNumber = 100'000;
  Shop& shop = opened.emplace_back(world.any_shop(trade, city, random));
  shop.number = kFirstNumber + opened.size();
  shop.name.replace(shop.name.rfind(' ') + 1, std::string::npos, std::to_string(shop.number));
  return shop;
}

std::vector<double> Stage::times(size_t cards, double card_days) {
  std::vector<double> found;
  const double wait = card_days / static_cast<double>(cards);
  for (double day = random.exponential(wait); day < days;) day = found.emplace_back(day) + random.exponential(wait);
  return found;
}

Cardholder::Cardholder(Stage& stage, uint32_t card)
    : stage_(stage),
      random_(stage.random),
      card_(card),
      home_(random_.below(World::kHomeCities)),
      outings_a_day_(0.85 * std::exp(0.55 * random_.normal())),
      wealth_(std::exp(0.35 * random_.normal())),
      curiosity_(random_.uniform(0.05, 0.3)),
      hour_shift_(1.2 * random_.normal()),
      favourites_(kTradeCount * World::cities().size()),
      moving_day_(random_.exponential(7 * 365)),
      new_home_(other_home_city(home_, random_)),
      move_(stage.open("move", false)) {
  for (size_t trade = 0; trade < kTradeCount; ++trade) {
    taste_[trade] = World::trade(trade).popularity * std::exp(0.8 * random_.normal());
  }
  if (random_.chance(0.05)) {
    hour_shift_ += 11;
    lifelong_ = stage.open("night_worker", false);
  }
  if (random_.chance(0.1)) {
    first_day_ = std::floor(random_.uniform(0.2, 0.95) * stage.days);
    first_weeks_ = stage.open("new_card", false);
  }
  for (double day = first_day_ + random_.exponential(220); day < stage.days;) {
    const double until = day + random_.between(3, 12);
    const size_t abroad = World::kHomeCities + random_.below(World::cities().size() - World::kHomeCities);
    trips_.push_back(
        {day, until, random_.chance(0.5) ? abroad : other_home_city(home_, random_), stage.open("trip", false)});
    day = until + 7 + random_.exponential(220);
  }
}

const Cardholder::Trip* Cardholder::trip_on(double day) const {
  const auto trip = std::ranges::find_if(trips_, [&](const Trip& t) { return day >= t.from && day < t.until; });
  return trip == trips_.end() ? nullptr : &*trip;
}

size_t Cardholder::city_on(double day) const {
  if (const Trip* trip = trip_on(day)) return trip->city;
  return day >= moving_day_ ? new_home_ : home_;
}

// On the way there or back, when no shop is at hand.
bool Cardholder::is_travelling(double day) const {
  const auto under_way = [&](double arrival, size_t city) {
    const double hours = 5 + std::abs(World::cities()[city].offset_hours - World::cities()[home_].offset_hours);
    return std::abs(day - arrival) < hours / 48;
  };
  return under_way(moving_day_, new_home_) || std::ranges::any_of(trips_, [&](const Trip& trip) {
           return under_way(trip.from, trip.city) || under_way(trip.until, trip.city);
         });
}

double Cardholder::at_hour(double day, double hour) const {
  return std::floor(day) + (hour - World::cities()[city_on(day)].offset_hours) / 24;
}

Story Cardholder::story_on(double day) const {
  if (const Trip* trip = trip_on(day)) return trip->story;
  if (day >= moving_day_ && day < moving_day_ + kSettlingDays) return move_;
  return first_weeks_.incident != 0 && day < first_day_ + kSettlingDays ? first_weeks_ : lifelong_;
}

size_t Cardholder::pick_trade(bool in_person_only) {
  while (true) {
    double draw = random_.uniform() * std::accumulate(taste_.begin(), taste_.end(), 0.0);
    size_t trade = 0;
    while (trade + 1 < kTradeCount && (draw -= taste_[trade]) >= 0) ++trade;
    if (!in_person_only || !World::trade(trade).online) return trade;
  }
}

const Shop& Cardholder::pick_shop(size_t trade, size_t city, bool away) {
  constexpr size_t kMaxFavourites = 3;
  const bool online = World::trade(trade).online;
  std::vector<const Shop*>& known = favourites_[trade * World::cities().size() + (online ? 0 : city)];
  if (!known.empty() && !random_.chance(away && !online ? 0.6 : curiosity_)) return *known[random_.below(known.size())];
  const Shop& shop = stage_.world.any_shop(trade, city, random_);
  if (known.size() < kMaxFavourites) known.push_back(&shop);
  return shop;
}

double Cardholder::usual_price(const Shop& shop) {
  const Trade& trade = World::trade(shop.trade);
  const double price = trade.median * wealth_ * shop.price_level * std::exp(trade.spread * random_.normal());
  return shop.trade == kCash ? 20 * std::ceil(price / 20) : std::max(price, 0.5);
}

void Cardholder::charge(double day, const Shop& shop, double amount, Story story, Presentation presented) {
  if (day < first_day_ || day >= stage_.days) return;
  const City& clock = World::trade(shop.trade).online ? World::cities()[city_on(day)] : *shop.city;
  stage_.purchases.push_back({day, amount, &shop, card_, clock.offset_hours, story, presented});
}

// An outing is one charge, or a round of errands.
void Cardholder::go_out(int day) {
  size_t trade = pick_trade(false);
  const Trade& first = World::trade(trade);
  double time = at_hour(day, first.peak_hour + hour_shift_ + first.hour_spread * random_.normal());
  do {
    if (is_travelling(time)) return;
    const bool away = trip_on(time) != nullptr;
    const Shop& shop = pick_shop(trade, city_on(time), away);
    const double amount = usual_price(shop) * (away ? 1.2 : 1);
    if (first.online && random_.chance(0.03)) charge(time - 0.3 * kMinute, shop, 0, story_on(time));
    charge(time, shop, amount, story_on(time));
    if (amount > 20 && random_.chance(0.015))
      charge(time + random_.between(2, 14), shop, -amount, {.scenario = "refund"});
    time += (3 + random_.exponential(30)) * kMinute;
    trade = pick_trade(!first.online);
  } while (random_.chance(first.online ? 0.12 : 0.3));
}

void Cardholder::subscribe() {
  const Shop& shop = stage_.world.any_shop(random_.chance(0.7) ? kStreaming : kUtilities, home_, random_);
  const double price = std::floor(usual_price(shop)) + 0.99;
  const double hour = random_.uniform(0, 8);
  const Story story = stage_.open("subscription", false);
  const double start = random_.chance(0.7) ? random_.uniform(0, 30) : random_.uniform(0, stage_.days);
  for (int month = 0; start + 30 * month < stage_.days; ++month)
    charge(at_hour(start + 30 * month, hour), shop, price, story);
}

void Cardholder::live() {
  for (auto day = static_cast<int>(first_day_); day < stage_.days; ++day) {
    const double rate = outings_a_day_ * (trip_on(day) != nullptr ? 1.3 : 1);
    double waited = random_.exponential(1);
    while (waited < rate) {
      go_out(day);
      waited += random_.exponential(1);
    }
  }
  for (const Trip& trip : trips_) {
    const Shop& airline = stage_.world.any_shop(kAirline, home_, random_);
    charge(at_hour(trip.from - random_.between(7, 40), 20 + hour_shift_), airline, usual_price(airline), trip.story);
    const Shop& hotel = stage_.world.any_shop(kHotel, trip.city, random_);
    charge(trip.until - 0.6, hotel, 2 * usual_price(hotel), trip.story);
  }
  for (int count = random_.between(0, 3); count > 0; --count) subscribe();
  const double day = random_.exponential(2 * 365);
  const double time = at_hour(day, 15 + hour_shift_ + 2 * random_.normal());
  if (is_travelling(time)) return;
  constexpr std::array<size_t, 3> kDear{kFurniture, kElectronics, kWebElectronics};
  const Shop& shop = stage_.world.any_shop(kDear[random_.below(kDear.size())], city_on(time), random_);
  charge(time, shop, wealth_ * random_.uniform(600, 2500), stage_.open("large_purchase", false));
}

}  // namespace precedent::simulation
