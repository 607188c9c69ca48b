#pragma once

#include <cstdint>
#include <vector>

#include "engine/signals/attempts.hpp"

namespace precedent {

// Measures each column of an attempt against its card's earlier attempts. It holds working space, so each thread needs
// its own.
class CardDescriber {
 public:
  explicit CardDescriber(const SignalList& list) : list_(list) {}

  // Also gives `attempt`, which is the one that `seen` has, its oddness and the marks of its new values. Only the
  // columns that are `counted` add to the oddness.
  void describe(const SeenAttempts& seen, bool has_hour, const std::vector<bool>& counted, Attempt& attempt,
                Signals& signals);

 private:
  void describe_rebuilt(const SeenAttempts& seen, Signals& signals);

  const SignalList& list_;
  BlockReconstruction reconstruction_;
  std::vector<uint16_t> compared_;
};

}  // namespace precedent
