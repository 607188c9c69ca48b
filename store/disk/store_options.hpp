#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/settings.hpp"

namespace precedent {

struct StoreOptions {
  // A card's or a key's index becomes a graph past this many charges: the crossover that bench/index_bench.cpp
  // measures.
  size_t graph_from = 20'000;

  size_t cache_bytes = size_t{512} << 20;  // For cards. Keys' memories get half as much again.
  std::optional<size_t> scratch_bytes{};   // For a run that keeps nothing. By default, half of the machine's memory.

  // The attributes that are kept only as keyed hashes.
  std::vector<std::string> hashed = hashed_attributes(Settings());

  // For the long memories of busy keys, besides. By default four times the cache, or a quarter of the machine's memory
  // if that is less.
  std::optional<size_t> busy_key_bytes{};

  // Only whoever follows a cluster's log, or takes the store out of it, may open a replica to write.
  bool may_be_replica = false;

  size_t room_for_busy_keys() const;
};

// In bytes.
size_t machine_memory();

}  // namespace precedent
