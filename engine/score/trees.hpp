#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/charge/signals.hpp"

namespace precedent {

// Boosted trees over the signals, evaluated without allocating. Immutable.
class Trees {
 public:
  struct Node {
    float split = 0;      // Below it goes left.
    float value = 0;      // A leaf's output; elsewhere the mean output of the training charges that came this way.
    uint32_t left = 0;    // The right child is next to it. Zero marks a leaf.
    uint32_t signal = 0;  // Its place in a SignalList.
    bool missing_goes_left = false;
  };
  struct Shape {
    std::vector<Node> nodes;
    std::vector<uint32_t> roots;
    float bias = 0;

    // Whether every walk stays in bounds and ends.
    bool is_valid() const;
  };

  Trees() = default;
  // The shape must be valid.
  explicit Trees(Shape shape);

  const Shape& shape() const { return shape_; }

  // The log-odds of fraud.
  float margin(const Signals& signals) const;
  // How much each signal moved the margin, along the paths that this charge took.
  std::vector<float> contributions(const Signals& signals, size_t signal_count) const;

  // The signals that any tree reads, ascending.
  const std::vector<uint32_t>& inputs() const { return inputs_; }

 private:
  // Each signal that is read, twice: with a missing value below all splits, and above them.
  using Inputs = std::vector<float>;

  // A node in the form that is walked without a branch. A leaf leads to itself.
  struct Step {
    float split;
    uint32_t left;
    uint32_t input;

    uint32_t next(const Inputs& inputs) const { return left + static_cast<uint32_t>(inputs[input] >= split); }
  };
  // Trees that are walked in step, so that each one's loads overlap the others'.
  struct Team {
    static constexpr size_t kSize = 8;

    std::array<uint32_t, kSize> roots{};
    size_t size = 0;
    uint32_t depth = 0;
  };

  // Valid until this thread calls it again.
  const Inputs& inputs_of(const Signals& signals) const;

  Shape shape_;
  std::vector<uint32_t> inputs_;
  std::vector<Step> steps_;
  std::vector<Team> teams_;
};

}  // namespace precedent
