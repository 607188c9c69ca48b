// The part of Engine that keeps its memories in the home currency.

#include "engine/engine.hpp"

namespace precedent {

// The home currency as set by this or an earlier configuration, or else by the model or the first partition. Zero if
// none sets it.
uint16_t Engine::fixed_home() const {
  const std::string& base = settings_.currencies.base;
  const HomeCurrency& remembered = storage_.progress().currency;
  if (base.empty() && remembered.was_configured) return remembered.code;
  const uint16_t named = pack_currency(base.empty() ? rulebook_.model->population.currency() : base);
  return named == 0 && storage_.progress().partition.index > 0 ? storage_.progress().first_currency : named;
}

// At once, as a restart would, and not at the next charge.
void Engine::use_fixed_home() { use_home(fixed_home() != 0 ? fixed_home() : storage_.progress().currency.code); }

void Engine::use_home(uint16_t home) {
  if (home == rates_.home()) return;
  finish_segment();
  rates_ = Rates(settings_.currencies, home);
  with_current_rates(storage_.cohort());
  with_current_rates(storage_.known_frauds());
}

// A memory may have been written under other rates. It is converted when it is first used, so that new rates cost no
// pass over the store.
Memory& Engine::with_current_rates(Memory& memory) {
  if (memory.checked_for() == rates_.home()) return memory;
  Judge& judge = *judges_.front();
  std::vector<int16_t> vector;
  for (uint32_t slot = 0; slot < memory.size(); ++slot) {
    Entry entry = memory[slot];
    const std::optional<double> rate = rates_.of(entry.currency);
    entry.convert(rate);
    entry.stale = false;
    if (entry == memory[slot]) continue;
    if (const std::optional<Record> record = memory[slot].stale ? storage_.record_of(entry) : std::nullopt) {
      judge.encode_again(record->charge, rate, memory.index().at(slot), vector);
    } else {
      judge.change_amount(memory.index().at(slot), entry.amount, vector);
    }
    memory.replace(slot, entry, vector);
  }
  memory.mark_checked(rates_.home());
  return memory;
}

}  // namespace precedent
