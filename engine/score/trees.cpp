#include "engine/score/trees.hpp"

#include <algorithm>
#include <cmath>

namespace precedent {
namespace {

uint32_t child(const Trees::Node& node, const Signals& signals) {
  const float value = signals[node.signal];
  const auto missing_goes_right =
      static_cast<uint32_t>(std::isnan(value)) & static_cast<uint32_t>(!node.missing_goes_left);
  return node.left + (static_cast<uint32_t>(value >= node.split) | missing_goes_right);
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
  // Several trees are walked in step and without branches, so that each one's loads overlap the others'.
  constexpr size_t kTogether = 8;
  for (size_t first = 0; first < roots.size(); first += kTogether) {
    std::array<uint32_t, kTogether> at{};
    for (size_t i = 0; i < kTogether; ++i) at[i] = roots[std::min(first + i, roots.size() - 1)];
    for (uint32_t onward = 1; onward != 0;) {
      onward = 0;
      for (uint32_t& place : at) {
        const Node& node = nodes[place];
        const uint32_t is_split = 0 - static_cast<uint32_t>(node.left != 0);
        place = (child(node, signals) & is_split) | (place & ~is_split);
        onward |= nodes[place].left;
      }
    }
    for (size_t i = 0; i < std::min(kTogether, roots.size() - first); ++i) sum += nodes[at[i]].value;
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
