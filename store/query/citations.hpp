#pragma once

#include <optional>
#include <vector>

#include "engine/charge/record.hpp"
#include "store/disk/record_table.hpp"
#include "store/disk/stored_memory.hpp"

namespace precedent {

// The charges that an answer cites, as they stand now. One that was erased or has expired is absent.
struct Cited {
  std::vector<std::optional<ChargeSummary>> precedents;
  std::vector<std::optional<ChargeSummary>> similar_frauds;

  // With the card from the cache, the precedents that it still remembers need no reading.
  static Cited by(const Record& record, const RecordTable& records, const StoredMemory* card = nullptr);
};

}  // namespace precedent
