#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/signals/signals.hpp"

namespace precedent {

// Boosted trees over the signals, evaluated without allocating. Immutable once built.
struct Trees {
  struct Node {
    float split = 0;    // Below it goes left.
    float value = 0;    // A leaf's output; elsewhere the mean output of the training charges that came this way.
    uint32_t left = 0;  // The right child is next to it. Zero marks a leaf.
    Signal signal{};
    bool missing_goes_left = false;
  };

  std::vector<Node> nodes;
  std::vector<uint32_t> roots;
  float bias = 0;

  // Whether every walk stays in bounds and ends.
  bool is_valid() const;

  // The log-odds of fraud.
  float margin(const Signals& signals) const;

  // How much each signal moved the margin, along the paths that this charge took.
  std::array<float, kSignalCount> contributions(const Signals& signals) const;
};

}  // namespace precedent
