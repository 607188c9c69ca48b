#include "api/offline/simulate/world.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

namespace precedent::simulation {
namespace {

constexpr std::array<City, 12> kCities{{
    {"Chicago", "US", 41.88, -87.63, -6},
    {"Denver", "US", 39.74, -104.99, -7},
    {"Atlanta", "US", 33.75, -84.39, -5},
    {"Seattle", "US", 47.61, -122.33, -8},
    {"Boston", "US", 42.36, -71.06, -5},
    {"Austin", "US", 30.27, -97.74, -6},
    {"Toronto", "CA", 43.65, -79.38, -5},
    {"Mexico City", "MX", 19.43, -99.13, -6},
    {"London", "GB", 51.51, -0.13, 0},
    {"Lisbon", "PT", 38.72, -9.14, 0},
    {"Tokyo", "JP", 35.68, 139.69, 9},
    {"Sydney", "AU", -33.87, 151.21, 10},
}};

constexpr std::array<Trade, kTradeCount> kTrades{{
    {"5411", "Grocers", 42, 0.7, 20, 16.5, 3, false},   {"5814", "Coffee", 6, 0.4, 15, 9, 2, false},
    {"5812", "Kitchen", 34, 0.6, 12, 18.5, 2.8, false}, {"5541", "Fuel", 41, 0.35, 8, 13, 4, false},
    {"5912", "Pharmacy", 18, 0.8, 4, 15, 3, false},     {"5651", "Outfitters", 58, 0.8, 4, 15, 2.5, false},
    {"4111", "Transit", 4, 0.6, 6, 12, 4.5, false},     {"5499", "Corner Shop", 11, 0.7, 8, 16, 4.5, false},
    {"5251", "Hardware", 36, 1.0, 2.5, 13, 3, false},   {"5732", "Electronics", 95, 1.0, 0.7, 15, 2.5, false},
    {"6011", "Cash Point", 80, 0.6, 2, 15, 4, false},   {"5712", "Furniture", 170, 0.9, 0.25, 14, 2.5, false},
    {"7011", "Hotel", 210, 0.6, 0.1, 11, 3, false},     {"5399", "Market", 31, 0.95, 9, 19, 4, true},
    {"5811", "Delivery", 27, 0.45, 4, 19, 2, true},     {"5816", "Games", 7, 0.9, 2.5, 20, 3.5, true},
    {"5045", "Gadgets", 85, 1.0, 0.7, 19, 4, true},     {"4511", "Air", 290, 0.6, 0.25, 18, 4, true},
    {"5947", "Gift Cards", 45, 0.6, 0.3, 17, 4, true},  {"4899", "Streaming", 13, 0.45, 0, 4, 3, true},
    {"4900", "Utilities", 95, 0.5, 0, 6, 3, true},
}};

constexpr std::array<std::string_view, 16> kNames{"Alder",  "Birch",  "Cedar",  "Delta",   "Ember",   "Fjord",
                                                  "Garnet", "Harbor", "Ivory",  "Juniper", "Kestrel", "Lantern",
                                                  "Meadow", "Nimbus", "Orchid", "Pebble"};

}  // namespace

std::span<const City> World::cities() { return kCities; }
const Trade& World::trade(size_t index) { return kTrades.at(index); }

World::World(Random& random) : shops_(kTradeCount * kCities.size()) {
  constexpr size_t kShopsInCity = 30;
  constexpr size_t kShopsOnline = 80;
  size_t number = 0;
  for (size_t trade = 0; trade < kTradeCount; ++trade) {
    const bool online = kTrades[trade].online;
    for (size_t city = 0; city < (online ? 1 : kCities.size()); ++city) {
      for (size_t i = 0; i < (online ? kShopsOnline : kShopsInCity); ++i) {
        const City& slot = kCities[online ? random.below(random.chance(0.75) ? kHomeCities : kCities.size()) : city];
        ++number;
        shops_[trade * kCities.size() + city].push_back(
            {number, trade, &slot,
             fmt::format("{} {} {}", kNames[random.below(kNames.size())], kTrades[trade].noun, number),
             slot.lat + 0.07 * random.normal(), slot.lon + 0.09 * random.normal(), std::exp(0.2 * random.normal())});
      }
    }
  }
}

const Shop& World::any_shop(size_t trade, size_t city, Random& random) const {
  const std::vector<Shop>& shops = shops_[trade * kCities.size() + (kTrades.at(trade).online ? 0 : city)];
  const double draw = random.uniform();
  return shops[static_cast<size_t>(draw * draw * static_cast<double>(shops.size()))];
}

}  // namespace precedent::simulation
