#pragma once

#include <cstdint>
#include <vector>

#include "engine/signals/attempts.hpp"
#include "engine/signals/key_precedents.hpp"

namespace precedent {

// Measures an attempt against all cards' earlier attempts on one of its keys. It holds working space, so each thread
// needs its own.
class KeyDescriber {
 public:
  KeyDescriber(const SignalList& list, const SharedStorage& storage, int64_t maturity_ms)
      : list_(list), maturity_ms_(maturity_ms), precedents_(list, storage) {}

  // Also gives `attempt` its novelty on the key. Nothing before `oldest_ms` counts.
  void describe(KeyMemory& memory, int64_t oldest_ms, const std::vector<bool>& counted, Attempt& attempt,
                SignalList::Block<float> out);

 private:
  void describe_rebuilt(const SeenAttempts& seen, const std::vector<bool>& counted, Attempt& attempt,
                        SignalList::Block<float> out);

  const SignalList& list_;
  int64_t maturity_ms_;
  KeyPrecedents precedents_;
  BlockReconstruction reconstruction_;
  std::vector<uint16_t> compared_;
};

}  // namespace precedent
