#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/charge/currency.hpp"
#include "engine/recall/storage.hpp"
#include "engine/rules/counter.hpp"
#include "engine/settings.hpp"
#include "engine/signals/signal_list.hpp"

namespace precedent {

// Keeps the counters' memories, and reads their values. No value depends on a score, so it takes each charge as it
// arrives. One thread at a time calls it.
class CounterTracker {
 public:
  CounterTracker(const Settings& settings, Storage& storage);

  // Keeps these from now on. One that is new to storage that has charges must fill before it can be turned on.
  void adopt(std::span<const Counter> counters);
  // Reads up to `most` stored charges into the counters that are filling. True if none is left to read.
  bool fill(size_t most, const Rates& rates);
  // Gives values to those that have filled, if they have in every partition, and returns their names.
  std::vector<std::string> turn_on();
  // Those that have no values yet.
  std::vector<std::string> off() const;
  bool is_filling() const;

  // Sets the counters of `lookups`. Nothing before `oldest_ms` counts. `shared`, if there is one, gets what counts
  // across cards.
  void measure(const Record& record, const Rates& rates, int64_t oldest_ms, Learners learners, Lookups& lookups,
               SharedRows* shared);
  // One that another partition has counted.
  void take(const SharedRows::Row& row, const Rates& rates);

 private:
  struct Kept {
    Counter counter;
    uint64_t id;
    Grouping by;
    Grouping of;
    bool counts_inquiries;
  };

  void read_stored(Stamp from, size_t most, const Rates& rates);
  CounterState& state_of(const Kept& kept) const;
  void note_home(CounterState& state, const Rates& rates) const;
  // Fills in `row_`. False if the charge adds nothing.
  bool read_row(const Kept& kept, const Record& record, const Rates& rates);
  double value_of(const Kept& kept, KeyMemory& memory, const Rates& rates, int64_t oldest_ms, bool adds) const;

  Storage& storage_;
  std::vector<std::string> keys_;  // The attributes that are keys.
  std::vector<Kept> kept_;
  Attempt row_;
};

// The signals of some columns and counters.
SignalList signals_of(std::span<const AttributeSpec> columns, std::span<const Counter> counters);

}  // namespace precedent
