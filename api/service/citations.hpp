#pragma once

#include <optional>
#include <vector>

#include "store/disk_store.hpp"

namespace precedent {

// The charges that an answer cites, as they stand now. One that was erased or has expired is absent.
struct Cited {
  std::vector<std::optional<Brief>> precedents;
  std::vector<std::optional<Brief>> similar_frauds;

  // `at_hand` may hold some of the precedents, and saves reading them.
  static Cited by(const Record& record, const Ledger& ledger, const Briefs& at_hand = {});
};

}  // namespace precedent
