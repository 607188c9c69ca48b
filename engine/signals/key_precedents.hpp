#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/recall/storage.hpp"
#include "engine/signals/attempts.hpp"

namespace precedent {

// Searches a key's past for the attempts that are most like one, by their categories and amounts. It scans the columns,
// latest first, until it has enough. Past the crossover, all but the latest are found through a graph. It holds working
// space, so each thread needs its own.
class KeyPrecedents {
 public:
  struct Found {
    uint32_t distance =
        UINT32_MAX;      // To the nearest: two for each category that differs, and up to four for the amount.
    uint32_t equal = 0;  // Those at no distance, among the latest `searched`.
    size_t searched = 0;
  };

  KeyPrecedents(const SignalList& list, const SharedStorage& storage);

  // Compares these cells, among the rows of `seen` that vouch. It changes nothing in `memory` but its index.
  Found search(KeyMemory& memory, const SeenAttempts& seen, std::span<const uint16_t> compared, int64_t oldest_ms,
               int64_t maturity_ms);

 private:
  struct Rows {
    size_t from = 0;
    size_t until = 0;
  };

  void scan(const SeenAttempts& seen, std::span<const uint16_t> compared, Rows rows, Found& found);
  void scan_until_enough(const SeenAttempts& seen, std::span<const uint16_t> compared, Rows rows, Found& found);
  const VectorIndex* graph_of(KeyMemory& memory, Rows rows);
  Vector encode(const Attempt& attempt);

  const SharedStorage& storage_;
  std::vector<uint16_t> encoded_;  // The cells that a vector holds.
  std::vector<uint32_t> distances_;
  std::vector<int16_t> vector_;
  std::vector<Neighbour> neighbours_;
  Attempt row_;
};

// Amounts with the same bucket are within a factor of 1.65.
constexpr int32_t amount_bucket(uint32_t cell) {
  return static_cast<int32_t>(cell / (static_cast<uint32_t>(Attempt::kSteps) / 2));
}

}  // namespace precedent
