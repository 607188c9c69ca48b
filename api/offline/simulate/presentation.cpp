#include "api/offline/simulate/presentation.hpp"

#include <algorithm>
#include <cmath>

namespace precedent::simulation {
namespace {

struct Devices {
  uint32_t phone = 0;
  uint32_t new_phone = 0;
  uint32_t computer = 0;
  double new_phone_day = 0;
  double wallet_share = 0;
  double tap_share = 0;
  double phone_share = 0;  // Of its orders on the web.
  Story new_phone_story;
  Story household;
};

std::vector<Devices> hand_out_devices(Stage& stage, size_t cards) {
  Random& random = stage.random;
  std::vector<Devices> all(cards);
  for (size_t card = 0; card < cards; ++card) {
    Devices& own = all[card] = {++stage.devices,
                                ++stage.devices,
                                ++stage.devices,
                                random.exponential(800),
                                random.chance(0.5) ? random.uniform(0.1, 0.8) : 0,
                                random.uniform(0.2, 0.9),
                                random.uniform(),
                                stage.open("new_phone", false),
                                {}};
    if (card % 3 == 0 || !random.chance(0.2)) continue;
    Devices& partner = all[card - 1];
    if (partner.household.incident == 0) partner.household = stage.open("household", false);
    own.computer = partner.computer;
    own.household = partner.household;
  }
  return all;
}

void present_as_usual(Purchase& purchase, const Devices& own, Stage& stage) {
  constexpr double kNewForDays = 7;
  Random& random = stage.random;
  Presentation& presented = purchase.presented;
  const uint32_t phone = purchase.day < own.new_phone_day ? own.phone : own.new_phone;
  const size_t trade = purchase.shop->trade;
  if (trade == kStreaming || trade == kUtilities || purchase.amount < 0) {
    presented = {World::trade(trade).online ? "on_file" : "chip"};
  } else if (World::trade(trade).online) {
    // A cleared browser, or somebody else's, looks like a new device.
    const uint32_t device = random.chance(0.06)              ? ++stage.devices
                            : random.chance(own.phone_share) ? phone
                                                             : own.computer;
    presented = {random.chance(0.25) ? "on_file" : "ecommerce", device, 0.012};
  } else if (trade != kCash && random.chance(own.wallet_share)) {
    presented = {"wallet", phone};
  } else {
    presented = {random.chance(0.02)                              ? "magstripe"
                 : random.chance(0.004)                           ? "keyed"
                 : trade != kCash && random.chance(own.tap_share) ? "contactless"
                                                                  : "chip"};
  }
  if (purchase.story.incident != 0 || purchase.amount < 0) return;
  if (presented.device == own.new_phone && purchase.day < own.new_phone_day + kNewForDays)
    purchase.story = own.new_phone_story;
  if (presented.device == own.computer) purchase.story = own.household;
}

}  // namespace

void present_cards(Stage& stage, size_t cards) {
  Random& random = stage.random;
  const std::vector<Devices> devices = hand_out_devices(stage, cards);
  for (Purchase& purchase : stage.purchases) {
    Presentation& presented = purchase.presented;
    if (presented.entry_mode.empty()) present_as_usual(purchase, devices[purchase.card], stage);
    const bool is_typed = presented.entry_mode == "ecommerce" || presented.entry_mode == "keyed";
    const bool is_fraud = purchase.story.fraud;
    presented.cvv_check = !is_typed || random.chance(0.15)    ? "not_provided"
                          : random.chance(presented.guessing) ? "mismatch"
                                                              : "match";
    if (presented.entry_mode == "ecommerce")
      presented.three_ds = random.chance(is_fraud ? 0.04 : 0.3)     ? "authenticated"
                           : random.chance(is_fraud ? 0.05 : 0.005) ? "failed"
                                                                    : "none";
    // A network's score is a weak sign on its own.
    const double risk =
        2.7 + (World::trade(purchase.shop->trade).online ? 0.3 : 0) + (is_fraud ? 0.5 : 0) + 0.6 * random.normal();
    presented.network_score = static_cast<int>(std::min(99.0, std::exp(risk)));
  }
}

}  // namespace precedent::simulation
