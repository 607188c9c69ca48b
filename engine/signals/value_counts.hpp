#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/signals/signal_list.hpp"

namespace precedent {

// How often all cards have each of a column's common values, as `calibrate` measured. Numbers are counted in bins.
// Immutable.
class ValueCounts {
 public:
  using Counted = std::pair<uint32_t, uint64_t>;  // A value's cell, and its charges.

  ValueCounts() = default;
  // A value's place in `common` is what the trees see of it.
  ValueCounts(std::vector<Counted> common, uint64_t others);

  const std::vector<Counted>& common() const { return common_; }
  uint64_t others() const { return others_; }

  // Completes a column's signals, for a charge that has this cell.
  void describe(AttributeSpec::Kind kind, uint32_t cell, SignalList::Block<float> out) const;

 private:
  std::vector<Counted> common_;
  uint64_t others_ = 0;
  double total_ = 0;
  std::vector<std::pair<uint32_t, uint32_t>> places_;  // By cell.
};

class ValueCounter {
 public:
  // `is_fraud` is absent for a charge whose label must not count.
  void add(AttributeSpec::Kind kind, uint32_t cell, std::optional<bool> is_fraud);
  bool is_empty() const { return !has_any_; }
  // Values are in order of their share of fraud, so that one split parts the risky ones from the rest.
  ValueCounts finish() const;

 private:
  struct Tally {
    uint64_t charges = 0;
    uint64_t labelled = 0;
    uint64_t frauds = 0;
  };

  std::unordered_map<uint32_t, Tally> tallies_;
  uint64_t others_ = 0;
  bool has_any_ = false;
};

}  // namespace precedent
