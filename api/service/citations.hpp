#pragma once

#include <optional>
#include <vector>

#include "store/disk_store.hpp"

namespace precedent {

// The charges that an answer cites, as they stand now. One that was erased or has expired is absent.
struct Cited {
  std::vector<std::optional<Brief>> precedents;
  std::vector<std::optional<Brief>> similar_frauds;

  static Cited by(const Record& record, const Ledger& ledger);
  // The same, without reading the precedents that a cached card still remembers.
  static Cited by(const Record& record, DiskStore& store);
};

}  // namespace precedent
