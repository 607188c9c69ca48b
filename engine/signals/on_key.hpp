#pragma once

#include <cstdint>
#include <vector>

#include "engine/signals/attempts.hpp"

namespace precedent {

// Measures an attempt against all cards' earlier attempts on one of its keys. It holds working space, so each thread
// needs its own.
class KeyDescriber {
 public:
  explicit KeyDescriber(const SignalList& list) : list_(list) {}

  // Also gives `attempt`, which is the one that `seen` has, its novelty on the key.
  void describe(const SeenAttempts& seen, bool has_hour, const std::vector<bool>& counted, Attempt& attempt,
                SignalList::Block<float> out);

 private:
  void describe_rebuilt(const SeenAttempts& seen, const std::vector<bool>& counted, Attempt& attempt,
                        SignalList::Block<float> out);

  const SignalList& list_;
  BlockReconstruction reconstruction_;
  std::vector<uint16_t> compared_;
};

}  // namespace precedent
