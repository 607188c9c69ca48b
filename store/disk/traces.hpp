#pragma once

#include <cstdint>
#include <vector>

#include "engine/recall/storage.hpp"

namespace precedent {

// Where a stored charge has left something, beyond its own record and entry.

struct MemoryOfCharge {
  uint64_t id = 0;
  bool is_shared = true;  // It is not one card's, so every partition has it.
};

// Those of its keys and its counters.
std::vector<MemoryOfCharge> memories_of(const Charge& charge, const Progress& progress);

std::vector<Name> clearings_of(const Record& record);

// Whether it may be among the known frauds, or be cited as one.
bool was_ever_fraud(const Record& record);

}  // namespace precedent
