// The part of Engine that keeps a partition in step with the others.

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/engine.hpp"

namespace precedent {

bool Engine::is_elsewhere(const CardKey& owner, Event& event) const {
  const Partition& own = storage_.progress().partition;
  if (own.holds(owner)) return false;
  event.status = Event::Status::kElsewhere;
  event.partition = Partition::of(owner, own.count);
  return true;
}

bool Engine::is_elsewhere(const std::string& id, bool is_clearing, Event& event) const {
  const std::optional<size_t> partition =
      is_partition() ? storage_.partition_with(Name::of(id, is_clearing)) : std::nullopt;
  if (!partition) return false;
  event.status = Event::Status::kElsewhere;
  event.partition = *partition;
  return true;
}

void Engine::take_first_step(Event& event) {
  const Operation& operation = *event.operation;
  const CardKey owner = storage_.owner(operation.card.standard);
  if (event.kind == Event::Kind::kErase) {
    if (!is_elsewhere(owner, event)) event.erased_charges = storage_.erase_charges(owner, operation.author);
    return;
  }
  const CardKey& replacement = operation.replacement.standard;
  if (storage_.owner(replacement) != owner && storage_.memory(replacement).size() > 0)
    event.status = Event::Status::kConflict;
}

// The first partition finds the home currency, from all the cluster's charges.
void Engine::share_home(uint16_t home) {
  Progress& progress = storage_.progress();
  if (is_partition() && progress.partition.index == 0 && std::exchange(progress.first_currency, home) != home)
    share(SharedHomeCurrency{home});
}

void Engine::learn_currency(const SharedCharge& shared) {
  Progress& progress = storage_.progress();
  if (progress.partition.index > 0 || shared.spent.ticks == 0 || fixed_home() != 0) return;
  Charge charge;
  charge.amount = shared.spent;
  charge.currency = shared.currency;
  progress.currency.learn(charge, progress.currency.code_after(charge));
  use_fixed_home();
  share_home(progress.currency.code);
}

// The trackers add to it, and it is shared when its segment ends.
std::unique_ptr<SharedCharge> Engine::to_share(const Event& event) const {
  if (!is_partition()) return nullptr;
  const Charge& charge = event.record.charge;
  auto shared = std::make_unique<SharedCharge>(charge.time.unix_ms, Name::of(charge.id));
  if (!event.masked_id.empty() && event.masked_id != charge.id) shared->masked_id = Name::of(event.masked_id);
  if (charge.is_spending()) std::tie(shared->spent, shared->currency) = std::tie(charge.amount, charge.currency);
  return shared;
}

// Changes are numbered, so their order must be that of their events, however those were batched.
void Engine::share(SharedChange change) {
  if (!is_partition()) return;
  finish_segment();
  storage_.share(std::move(change));
}

void Engine::take_rows(const SharedRows& shared) {
  for (const SharedRows::Row& row : shared.rows) {
    if (row.is_counted) {
      counters_.take(row, rates_);
    } else {
      storage_.key_memory(row.memory).add(row.attempt, KeyMemory::kKeptOnKey);
    }
  }
}

void Engine::receive(size_t partition, const SharedChange& change) {
  Progress& progress = storage_.progress();
  if (const auto* charge = std::get_if<SharedCharge>(&change)) {
    ++progress.charges_elsewhere;
    learn_currency(*charge);
    if (charge->merchant != 0) storage_.merchant(charge->merchant).count_charge(charge->time_ms);
    if (charge->is_visit) keys_.count_visit(charge->time_ms);
    take_rows(charge->memories);
  } else if (const auto* rows = std::get_if<SharedRows>(&change)) {
    take_rows(*rows);
  } else if (const auto* verdict = std::get_if<SharedVerdict>(&change)) {
    keys_.take(*verdict, horizon_ms_);
  } else if (const auto* fraud = std::get_if<SharedFraud>(&change)) {
    take_fraud(*fraud);
  } else if (const auto* currency = std::get_if<SharedHomeCurrency>(&change)) {
    progress.first_currency = currency->code;
    use_fixed_home();
  } else if (const auto* filling = std::get_if<SharedFilling>(&change)) {
    progress.filled[partition] = filling->reloads;
  }
  storage_.receive(partition, change);
}

}  // namespace precedent
