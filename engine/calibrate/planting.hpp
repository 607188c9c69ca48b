#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "engine/base/random.hpp"
#include "engine/calibrate/charge_pool.hpp"
#include "engine/event.hpp"

namespace precedent {

// Makes up incidents from a history's own charges, for trees to learn from where there are few labels or none. An
// incident puts other cards' charges on its victims: several on one card, or a few on each of many cards that then
// share a key. It knows no named attack, and nothing of a column but what is declared. The same charges give the same
// incidents.
class Planter {
 public:
  // It plants about one charge for each `every` that it is shown.
  Planter(std::span<const AttributeSpec> columns, size_t history_size, size_t every);

  // Shows it the history's next charge. Appends the planted charges that come before that one.
  void advance(const Charge& next, bool may_start, std::vector<Event>& planted);

 private:
  struct Incident;

  void start(int64_t time_ms);
  void plant_on_one_card(Incident& incident);
  void plant_across_cards(Incident& incident, size_t key);
  double chance_of(const Charge& donor) const;
  const Charge& pick_donor(const ChargePool::Group& among);
  const ChargePool::Group& pick_group(const std::vector<ChargePool::Group>& groups);
  const ChargePool::Group& pick_donors();
  void plant(const Incident& incident, const Charge& victim, Charge charge, int64_t time_ms);
  void raise_risk(const Incident& incident, Charge& charge);
  double log_uniform(double low, double high) { return low * std::pow(high / low, random_.uniform()); }

  Random random_{1};
  ChargePool pool_;
  size_t every_;
  int64_t owed_ = 0;  // In charges shown.
  uint64_t made_ = 0;
  std::multimap<int64_t, Charge> waiting_;
};

}  // namespace precedent
