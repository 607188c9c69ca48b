#include "engine/score/trees.hpp"

#include <algorithm>
#include <cmath>

namespace precedent {
namespace {

uint32_t child(const Trees::Node& node, const Signals& signals) {
  const float value = signals[node.signal];
  const bool right = node.missing_goes_left ? value >= node.split : !(value < node.split);
  return node.left + static_cast<uint32_t>(right);
}

}  // namespace

bool Trees::is_valid() const {
  constexpr float kLargestOutput = 1e6;
  for (size_t at = 0; at < nodes.size(); ++at) {
    const Node& node = nodes[at];
    if (!(std::abs(node.value) < kLargestOutput) || static_cast<size_t>(node.signal) >= kSignalCount) return false;
    if (node.left != 0 && (node.left <= at || size_t{node.left} + 1 >= nodes.size())) return false;
  }
  return std::abs(bias) < kLargestOutput && std::ranges::all_of(roots, [&](uint32_t at) { return at < nodes.size(); });
}

float Trees::margin(const Signals& signals) const {
  float sum = bias;
  for (uint32_t at : roots) {
    while (nodes[at].left != 0) at = child(nodes[at], signals);
    sum += nodes[at].value;
  }
  return sum;
}

std::array<float, kSignalCount> Trees::contributions(const Signals& signals) const {
  std::array<float, kSignalCount> moved{};
  for (uint32_t at : roots) {
    while (nodes[at].left != 0) {
      const uint32_t next = child(nodes[at], signals);
      moved[static_cast<size_t>(nodes[at].signal)] += nodes[next].value - nodes[at].value;
      at = next;
    }
  }
  return moved;
}

}  // namespace precedent
