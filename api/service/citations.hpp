#pragma once

#include <optional>
#include <vector>

#include "store/disk/ledger.hpp"

namespace precedent {

// The charges that an answer cites, as they stand now. One that was erased or has expired is absent.
struct Cited {
  std::vector<std::optional<Record>> precedents;
  std::vector<std::optional<Record>> similar_frauds;

  static Cited by(const Record& record, const Ledger& ledger);
};

}  // namespace precedent
