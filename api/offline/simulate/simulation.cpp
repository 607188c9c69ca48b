#include "api/offline/simulate/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "api/input/fields/clock.hpp"
#include "api/offline/simulate/attacks.hpp"
#include "api/offline/simulate/crowds.hpp"
#include "api/offline/simulate/presentation.hpp"

namespace precedent {

namespace {

// A victim reports all of an incident's charges or none, each up to a month after it was made.
std::optional<int64_t> report_of(const simulation::Purchase& purchase, int64_t time_ms) {
  Random victim(uint64_t{purchase.story.incident} << 32 | purchase.card);
  if (!purchase.story.fraud || victim.chance(0.25)) return std::nullopt;
  return time_ms + static_cast<int64_t>(victim.uniform(1, 30) * 86'400) * kSecondMs;
}

}  // namespace

void simulate(const SimulationPlan& plan, FunctionRef<void(std::string_view)> write) {
  using namespace simulation;
  Random random(plan.seed);
  const World world(random);
  Stage stage{world, random, static_cast<double>(plan.days)};
  std::vector<Cardholder> owners;
  owners.reserve(plan.cards);
  for (uint32_t card = 0; card < plan.cards; ++card) owners.emplace_back(stage, card).live();
  attack(stage, owners);
  gather_crowds(stage, owners);
  attack_across_cards(stage, owners);
  present_cards(stage, plan.cards);
  std::ranges::stable_sort(stage.purchases, {}, &Purchase::day);

  write(fmt::format(
      "id,card,time,amount,currency,merchant,merchant_name,category,country,city,{}online,label,scenario,incident,"
      "entry_mode,cvv_check,three_ds,device,network_score{}\n",
      plan.coordinates ? "lat,lon," : "", plan.late_labels ? ",label_time,fraud" : ""));
  size_t number = 0;
  for (const Purchase& purchase : stage.purchases) {
    const Shop& shop = *purchase.shop;
    const Trade& trade = World::trade(shop.trade);
    const Moment time{plan.start_day * kDayMs + static_cast<int64_t>(purchase.day * 86'400) * kSecondMs,
                      static_cast<int16_t>(purchase.offset_hours * 60)};
    std::string place = plan.coordinates ? ",," : "";
    if (plan.coordinates && !trade.online) place = fmt::format("{:.4f},{:.4f},", shop.lat, shop.lon);
    const Story& story = purchase.story;
    const Presentation& presented = purchase.presented;
    std::string label = story.fraud ? "1" : "0";
    std::string late;
    if (plan.late_labels) {
      const std::optional<int64_t> reported_ms = report_of(purchase, time.unix_ms);
      label = reported_ms ? "1" : "";
      late = fmt::format(",{},{:d}", reported_ms ? to_iso(*reported_ms) : "", story.fraud);
    }
    write(fmt::format("s{}-{},card-{},{},{:.2f},USD,m{},{},{},{},{},{}{},{},{},{},{},{},{},{},{}{}\n", plan.seed,
                      ++number, purchase.card + 1, to_iso(time), purchase.amount, shop.number, shop.name, trade.mcc,
                      shop.city->country, trade.online ? "" : shop.city->name, place, trade.online, label,
                      story.scenario, story.incident, presented.entry_mode, presented.cvv_check, presented.three_ds,
                      presented.device == 0 ? "" : fmt::format("d{:x}", Random(presented.device).next() >> 24),
                      presented.network_score, late));
  }
}

}  // namespace precedent
