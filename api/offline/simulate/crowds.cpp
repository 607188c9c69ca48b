#include "api/offline/simulate/crowds.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace precedent::simulation {
namespace {

class Crowds {
 public:
  Crowds(Stage& stage, std::span<Cardholder> owners) : stage_(stage), random_(stage.random), owners_(owners) {}

  void every(double card_days, void (Crowds::*happen)(double day)) {
    for (const double day : stage_.times(owners_.size(), card_days)) (this->*happen)(day);
  }

  void sell_tickets(double day) {
    const Story story = stage_.open("ticket_sale", false);
    const Shop& shop =
        random_.chance(0.5) ? stage_.open_shop(kMarketplace, 0) : stage_.world.any_shop(kMarketplace, 0, random_);
    const double opens = std::floor(day) + random_.uniform(15, 24) * kHour;
    const double price = std::floor(random_.uniform(35, 110));
    for (Cardholder* fan : some(30, 100))
      fan->charge(opens + random_.exponential(25 * kMinute), shop, price * random_.between(1, 4), story);
  }

  void hold_fair(double day) {
    const Story story = stage_.open("fair", false);
    const size_t city = random_.below(World::kHomeCities);
    const std::array stalls{&stage_.open_shop(kCoffee, city), &stage_.open_shop(kConvenience, city),
                            &stage_.open_shop(kRestaurant, city), &stage_.open_shop(kConvenience, city)};
    for (Cardholder* visitor : some(100, 300)) {
      double time = visitor->at_hour(day + random_.between(0, 1), random_.uniform(11, 18));
      if (visitor->city_on(time) != city || visitor->is_travelling(time)) continue;
      do {
        const Shop& stall = *stalls.at(random_.below(stalls.size()));
        visitor->charge(time, stall, visitor->usual_price(stall), story);
        time += random_.uniform(15, 80) * kMinute;
      } while (random_.chance(0.55));
    }
  }

  // A club bills all its members within minutes, each month.
  void run_billing(double day) {
    const Story story = stage_.open("billing_run", false);
    const Shop& shop = stage_.open_shop(kStreaming, 0);
    const double price = std::floor(random_.uniform(9, 45)) + 0.99;
    for (Cardholder* member : some(20, 80)) {
      for (int month = 0; day + 30 * month < stage_.days; ++month)
        member->charge(day + 30 * month + random_.uniform(0, 10) * kMinute, shop, price, story, {"on_file"});
    }
  }

  void open_for_business(double day) {
    constexpr std::array<size_t, 4> kTrades{kRestaurant, kCoffee, kMarketplace, kDelivery};
    const Story story = stage_.open("new_merchant", false);
    const size_t city = random_.below(World::kHomeCities);
    const Shop& shop = stage_.open_shop(kTrades.at(random_.below(kTrades.size())), city);
    const Trade& trade = World::trade(shop.trade);
    for (Cardholder* customer : some(30, 150)) {
      const double time =
          customer->at_hour(day + random_.exponential(8), trade.peak_hour + trade.hour_spread * random_.normal());
      if (trade.online || (customer->city_on(time) == city && !customer->is_travelling(time)))
        customer->charge(time, shop, customer->usual_price(shop), story);
    }
  }

  // A script tries stolen numbers for tiny sums at a small web shop. Some that work are used later.
  void enumerate(double day) {
    const Story story = stage_.open("enumeration", true);
    const Shop& shop =
        random_.chance(0.3) ? stage_.open_shop(kDigital, 0) : stage_.world.any_shop(kGiftCards, 0, random_);
    const double hours = random_.uniform(0.3, 8);
    for (Cardholder* victim : some(15, 60)) {
      const double amount = random_.chance(0.3) ? 0 : random_.uniform(0.5, 5);
      victim->charge(day + random_.uniform(0, hours) * kHour, shop, amount, story,
                     {"ecommerce", ++stage_.devices, 0.35});
      if (random_.chance(0.15)) shop_online(*victim, day + random_.uniform(1, 6), story, ++stage_.devices);
    }
  }

  void share_device(double day) {
    const Story story = stage_.open("device_ring", true);
    const uint32_t device = ++stage_.devices;
    const double days = random_.uniform(0.5, 14);
    for (Cardholder* victim : some(8, 30)) shop_online(*victim, day + random_.uniform(0, days), story, device);
  }

  // For two weeks a busy merchant leaks its customers' cards, which are sold and used over the next five weeks.
  void breach(double day) {
    constexpr double kLeaksDays = 14;
    constexpr size_t kTries = 200;
    // It would leave no fraud before the end.
    if (day + 3 * kLeaksDays > stage_.days) return;
    const auto is_leaked = [&](const Purchase& visit) {
      return !visit.story.fraud && visit.day >= day && visit.day < day + kLeaksDays;
    };
    std::vector<size_t> visits;
    for (size_t i = 0; i < stage_.purchases.size(); ++i) {
      if (is_leaked(stage_.purchases[i])) visits.push_back(i);
    }
    for (size_t tries = 0; tries < kTries && !visits.empty(); ++tries) {
      const Shop* shop = stage_.purchases[visits[random_.below(visits.size())]].shop;
      std::set<uint32_t> cards;
      for (const size_t visit : visits) {
        if (stage_.purchases[visit].shop == shop) cards.insert(stage_.purchases[visit].card);
      }
      if (cards.size() < 30) continue;
      const Story story = stage_.open("breach", true);
      for (const size_t visit : visits) {
        if (stage_.purchases[visit].shop == shop)
          stage_.purchases[visit].story = {"breached_visit", story.incident, false};
      }
      const double used = std::min(0.5, 60 / static_cast<double>(cards.size()));
      for (const uint32_t card : cards) {
        if (random_.chance(used))
          shop_online(owners_[card], day + kLeaksDays + random_.uniform(2, 35), story, ++stage_.devices);
      }
      return;
    }
  }

  // A merchant that exists only to key in stolen numbers.
  void bust_out(double day) {
    const Story story = stage_.open("bogus_merchant", true);
    const Shop& shop = stage_.open_shop(kWebElectronics, 0);
    for (Cardholder* victim : some(8, 25))
      victim->charge(day + random_.uniform(0, 4), shop, random_.uniform(150, 600), story, {"keyed", 0, 0.1});
  }

  // A stack of clones at one cash point.
  void cash_out(double day) {
    const Story story = stage_.open("cash_out", true);
    const Shop& shop = stage_.world.any_shop(kCash, random_.below(World::kHomeCities), random_);
    for (Cardholder* victim : some(6, 20))
      victim->charge(day += random_.uniform(1, 4) * kMinute, shop, 20 * random_.between(10, 25), story, {"magstripe"});
  }

 private:
  // Never more than a third of the population.
  std::vector<Cardholder*> some(int least, int most) {
    std::set<size_t> chosen;
    const size_t count = std::min(static_cast<size_t>(random_.between(least, most)), owners_.size() / 3);
    while (chosen.size() < count) chosen.insert(random_.below(owners_.size()));
    std::vector<Cardholder*> people;
    people.reserve(count);
    for (const size_t card : chosen) people.push_back(&owners_[card]);
    random_.shuffle(people);
    return people;
  }

  void shop_online(Cardholder& victim, double day, Story story, uint32_t device) {
    constexpr std::array<size_t, 4> kTrades{kMarketplace, kWebElectronics, kGiftCards, kDelivery};
    do {
      const Shop& shop = stage_.world.any_shop(kTrades.at(random_.below(kTrades.size())), 0, random_);
      victim.charge(day, shop, victim.usual_price(shop) * random_.uniform(1, 3), story, {"ecommerce", device, 0.07});
      day += random_.uniform(3 * kMinute, 2 * kHour);
    } while (random_.chance(0.3));
  }

  Stage& stage_;
  Random& random_;
  std::span<Cardholder> owners_;
};

}  // namespace

void gather_crowds(Stage& stage, std::span<Cardholder> owners) {
  Crowds crowds(stage, owners);
  crowds.every(25'000, &Crowds::sell_tickets);
  crowds.every(25'000, &Crowds::hold_fair);
  crowds.every(50'000, &Crowds::run_billing);
  crowds.every(15'000, &Crowds::open_for_business);
}

void attack_across_cards(Stage& stage, std::span<Cardholder> owners) {
  Crowds crowds(stage, owners);
  crowds.every(60'000, &Crowds::enumerate);
  crowds.every(45'000, &Crowds::share_device);
  crowds.every(120'000, &Crowds::breach);
  crowds.every(90'000, &Crowds::bust_out);
  crowds.every(90'000, &Crowds::cash_out);
}

}  // namespace precedent::simulation
