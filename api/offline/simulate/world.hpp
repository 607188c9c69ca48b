#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/random.hpp"

// The places and merchants of the simulated population. Every merchant is made up.
namespace precedent::simulation {

struct City {
  std::string_view name;
  std::string_view country;
  double lat;
  double lon;
  int offset_hours;
};

struct Trade {
  std::string_view mcc;
  std::string_view noun;
  double median;      // Of amounts.
  double spread;      // Of their logarithm.
  double popularity;  // Among everyday charges.
  double peak_hour;
  double hour_spread;
  bool online;
};

enum TradeName : size_t {
  kGroceries,
  kCoffee,
  kRestaurant,
  kFuel,
  kPharmacy,
  kClothes,
  kTransit,
  kConvenience,
  kHardware,
  kElectronics,
  kCash,
  kFurniture,
  kHotel,
  kMarketplace,
  kDelivery,
  kDigital,
  kWebElectronics,
  kAirline,
  kGiftCards,
  kStreaming,
  kUtilities,
  kTradeCount,
};

struct Shop {
  size_t number;
  size_t trade;
  const City* city;
  std::string name;
  double lat;
  double lon;
  double price_level;
};

class World {
 public:
  static constexpr size_t kHomeCities = 6;  // The first cities; the rest are abroad.

  explicit World(Random& random);

  static std::span<const City> cities();
  static const Trade& trade(size_t index);

  // One of the trade's shops, popular ones more often. Online shops serve every city.
  const Shop& any_shop(size_t trade, size_t city, Random& random) const;

 private:
  std::vector<std::vector<Shop>> shops_;  // By trade, then city.
};

}  // namespace precedent::simulation
