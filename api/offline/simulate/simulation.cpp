#include "api/offline/simulate/simulation.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "api/input/fields/clock.hpp"
#include "api/offline/simulate/attacks.hpp"

namespace precedent {

void simulate(const SimulationPlan& plan, FunctionRef<void(std::string_view)> write) {
  using namespace simulation;
  Random random(plan.seed);
  const World world(random);
  Stage stage{world, random, static_cast<double>(plan.days)};
  std::vector<Cardholder> owners;
  owners.reserve(plan.cards);
  for (uint32_t card = 0; card < plan.cards; ++card) owners.emplace_back(stage, card).live();
  attack(stage, owners);
  std::ranges::stable_sort(stage.purchases, {}, &Purchase::day);

  write(fmt::format(
      "id,card,time,amount,currency,merchant,merchant_name,category,country,city,{}online,label,scenario,incident\n",
      plan.coordinates ? "lat,lon," : ""));
  size_t number = 0;
  for (const Purchase& purchase : stage.purchases) {
    const Shop& shop = *purchase.shop;
    const Trade& trade = World::trade(shop.trade);
    const Moment time{plan.start_day * kDayMs + static_cast<int64_t>(purchase.day * 86'400) * kSecondMs,
                      static_cast<int16_t>(purchase.offset_hours * 60)};
    std::string place = plan.coordinates ? ",," : "";
    if (plan.coordinates && !trade.online) place = fmt::format("{:.4f},{:.4f},", shop.lat, shop.lon);
    write(fmt::format("s{}-{},card-{},{},{:.2f},USD,m{},{},{},{},{},{}{},{},{},{}\n", plan.seed, ++number,
                      purchase.card + 1, to_iso(time), purchase.amount, shop.number, shop.name, trade.mcc,
                      shop.city->country, trade.online ? "" : shop.city->name, place, trade.online,
                      purchase.story.fraud ? 1 : 0, purchase.story.scenario, purchase.story.incident));
  }
}

}  // namespace precedent
