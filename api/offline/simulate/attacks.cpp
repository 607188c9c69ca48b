#include "api/offline/simulate/attacks.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace precedent::simulation {
namespace {

class Thief {
 public:
  Thief(Stage& stage, Cardholder& victim, double day)
      : stage_(stage),
        random_(stage.random),
        victim_(victim),
        time_(day),
        city_(victim.city_on(day)),
        presented_{"ecommerce", ++stage.devices, 0.07} {}

  // Tiny charges in quick succession show that the card works. Large ones follow.
  void test_and_cash_out() {
    story_ = stage_.open("card_testing", true);
    for (int left = random_.between(3, 7); left > 0; --left) {
      buy({kDigital, kMarketplace, kStreaming}, random_.chance(0.2) ? 0 : random_.uniform(0.5, 3), 0.2 * kMinute,
          4 * kMinute);
    }
    time_ += random_.uniform(1, 30) * kHour;
    for (int left = random_.between(1, 4); left > 0; --left) {
      buy({kWebElectronics, kGiftCards, kAirline}, random_.uniform(200, 1200), 5 * kMinute, kHour);
    }
  }

  // The owner goes on shopping at home meanwhile.
  void use_clone_abroad() {
    story_ = stage_.open("clone_abroad", true);
    presented_ = {"magstripe"};
    const size_t owner_is_in = city_;
    while (city_ == owner_is_in || city_ < World::kHomeCities) city_ = random_.below(World::cities().size());
    for (int left = random_.between(4, 9); left > 0; --left) {
      buy({kCash, kElectronics, kClothes, kFuel, kGroceries}, 140 * std::exp(0.7 * random_.normal()), 10 * kMinute,
          5 * kHour);
    }
  }

  void spree_online() {
    story_ = stage_.open("online_spree", true);
    for (int left = random_.between(4, 10); left > 0; --left) {
      buy({kMarketplace, kWebElectronics, kGiftCards, kDigital}, 150 * std::exp(0.7 * random_.normal()), 3 * kMinute,
          45 * kMinute);
    }
  }

  // Contactless, below the amount at which a PIN is asked for.
  void tap_stolen_card() {
    story_ = stage_.open("stolen_tap", true);
    presented_ = {"contactless"};
    time_ = victim_.at_hour(time_, random_.uniform(9, 25));
    for (int left = random_.between(4, 10); left > 0; --left) {
      buy({kConvenience, kGroceries, kFuel, kPharmacy, kCoffee}, random_.uniform(25, 49.9), 2 * kMinute, 15 * kMinute);
    }
  }

  // The card is put into the thief's own phone, and used in shops, at home or in another city.
  void use_in_own_wallet() {
    story_ = stage_.open("wallet_takeover", true);
    presented_ = {"wallet", ++stage_.devices};
    if (random_.chance(0.6)) city_ = random_.below(World::kHomeCities);
    time_ = victim_.at_hour(time_, random_.uniform(10, 21));
    for (int left = random_.between(2, 7); left > 0; --left)
      buy({kElectronics, kClothes, kGroceries, kPharmacy, kFuel}, 120 * std::exp(0.7 * random_.normal()), 8 * kMinute,
          4 * kHour);
  }

  // With a stolen password, at a web shop that has the card on file.
  void take_over_account(const Shop& shop) {
    story_ = stage_.open("account_takeover", true);
    presented_ = {"on_file", ++stage_.devices};
    for (int left = random_.between(1, 4); left > 0; --left) {
      victim_.charge(time_, shop, victim_.usual_price(shop) * random_.uniform(2, 8), story_, presented_);
      time_ += random_.uniform(4 * kMinute, 3 * kHour);
    }
  }

  // Starts small at one merchant, so that each charge has the last as its precedent.
  void ramp_up_slowly() {
    story_ = stage_.open("slow_ramp", true);
    const Shop& shop = stage_.world.any_shop(random_.chance(0.5) ? kGiftCards : kDigital, city_, random_);
    double amount = random_.uniform(5, 15);
    for (int left = random_.between(7, 12); left > 0; --left) {
      victim_.charge(time_, shop, amount, story_, presented_);
      amount *= random_.uniform(1.25, 1.7);
      time_ += random_.uniform(1.5, 4);
    }
  }

 private:
  void buy(std::initializer_list<size_t> trades, double amount, double least_wait, double most_wait) {
    const size_t trade = *(trades.begin() + random_.below(trades.size()));
    const Shop& shop = stage_.world.any_shop(trade, city_, random_);
    victim_.charge(time_, shop, trade == kCash ? 20 * std::ceil(amount / 20) : amount, story_, presented_);
    time_ += random_.uniform(least_wait, most_wait);
  }

  Stage& stage_;
  Random& random_;
  Cardholder& victim_;
  double time_;
  size_t city_;
  Story story_;
  Presentation presented_;
};

// For some weeks a merchant puts extra charges, of its ordinary size, on its own customers' cards.
void compromise_merchant(Stage& stage, std::span<Cardholder> owners, size_t genuine_count) {
  constexpr double kLastsDays = 24;
  constexpr size_t kMostCharges = 60;
  const Purchase first = stage.purchases[stage.random.below(genuine_count)];
  const Story story = stage.open("compromised_merchant", true);
  std::vector<Purchase> visits;
  for (const Purchase& visit : std::span(stage.purchases).first(genuine_count)) {
    if (visit.shop == first.shop && visit.day >= first.day && visit.day < first.day + kLastsDays)
      visits.push_back(visit);
  }
  stage.random.shuffle(visits);
  visits.resize(std::min(visits.size(), kMostCharges));
  for (const Purchase& visit : visits) {
    Cardholder& victim = owners[visit.card];
    victim.charge(visit.day + stage.random.uniform(0.5, 3), *visit.shop, 1.5 * victim.usual_price(*visit.shop), story);
  }
}

}  // namespace

void attack(Stage& stage, std::span<Cardholder> owners) {
  constexpr double kDaysBetweenAttacks = 900;
  constexpr size_t kChargesPerCompromise = 40'000;
  constexpr size_t kMostCompromises = 200;
  constexpr std::array kAttacks{&Thief::test_and_cash_out, &Thief::use_clone_abroad, &Thief::spree_online,
                                &Thief::tap_stolen_card, &Thief::ramp_up_slowly};
  const size_t genuine_count = stage.purchases.size();
  for (Cardholder& victim : owners) {
    const double day = victim.first_day() + stage.random.exponential(kDaysBetweenAttacks);
    if (day < stage.days) (Thief(stage, victim, day).*kAttacks[stage.random.below(kAttacks.size())])();
  }
  for (size_t i = 0; i < std::min(genuine_count / kChargesPerCompromise, kMostCompromises); ++i) {
    compromise_merchant(stage, owners, genuine_count);
  }
  for (const double day : stage.times(owners.size(), 6000))
    Thief(stage, owners[stage.random.below(owners.size())], day).use_in_own_wallet();
  for (size_t left = stage.times(owners.size(), 2000).size(); left > 0 && genuine_count > 0; --left) {
    const Purchase earlier = stage.purchases[stage.random.below(genuine_count)];
    if (World::trade(earlier.shop->trade).online)
      Thief(stage, owners[earlier.card], earlier.day + stage.random.uniform(5, 40)).take_over_account(*earlier.shop);
  }
}

}  // namespace precedent::simulation
