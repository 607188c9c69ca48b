#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "api/offline/simulate/world.hpp"

namespace precedent::simulation {

// The simulation counts time in days.
inline constexpr double kHour = 1.0 / 24;
inline constexpr double kMinute = kHour / 60;

// What a charge is part of. Incident zero is everyday life.
struct Story {
  std::string_view scenario = "everyday";
  uint32_t incident = 0;
  bool fraud = false;
};

// How a card was presented. What a scenario leaves unset is filled in from the cardholder's habits.
struct Presentation {
  std::string_view entry_mode{};
  uint32_t device = 0;
  double guessing = 0;  // The chance of a wrong security code.
  std::string_view cvv_check{};
  std::string_view three_ds{};
  int network_score = 0;
};

struct Purchase {
  double day;  // Since the start, in UTC.
  double amount;
  const Shop* shop;
  uint32_t card;
  int offset_hours;
  Story story;
  Presentation presented{};
};

// All that has been simulated so far.
struct Stage {
  const World& world;
  Random& random;
  double days;
  std::vector<Purchase> purchases{};
  uint32_t incidents = 0;
  uint32_t devices = 0;
  std::deque<Shop> opened{};  // Shops that the world did not start with.

  Story open(std::string_view scenario, bool fraud) { return {scenario, ++incidents, fraud}; }
  const Shop& open_shop(size_t trade, size_t city);

  // When something happens that comes once in so many days of one card.
  std::vector<double> times(size_t cards, double card_days);
};

// One card's owner: where they live, what they buy, and what happens to them.
class Cardholder {
 public:
  Cardholder(Stage& stage, uint32_t card);

  // Makes all of the owner's own charges.
  void live();

  double first_day() const { return first_day_; }
  size_t city_on(double day) const;
  bool is_travelling(double day) const;

  // The time at which it is `hour` on the owner's clock.
  double at_hour(double day, double hour) const;

  double usual_price(const Shop& shop);
  void charge(double day, const Shop& shop, double amount, Story story, Presentation presented = {});

 private:
  struct Trip {
    double from;
    double until;
    size_t city;
    Story story;
  };

  const Trip* trip_on(double day) const;
  Story story_on(double day) const;
  size_t pick_trade(bool in_person_only);
  const Shop& pick_shop(size_t trade, size_t city, bool away);
  void go_out(int day);
  void subscribe();

  Stage& stage_;
  Random& random_;
  uint32_t card_;
  size_t home_;
  double first_day_ = 0;
  double outings_a_day_;
  double wealth_;
  double curiosity_;
  double hour_shift_;
  std::array<double, kTradeCount> taste_{};
  std::vector<std::vector<const Shop*>> favourites_;  // By trade, then city.
  std::vector<Trip> trips_;
  double moving_day_;
  size_t new_home_;
  Story move_;
  Story lifelong_;
  Story first_weeks_;
};

}  // namespace precedent::simulation
