#include "engine/score/trees.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace precedent {

bool Trees::Shape::is_valid() const {
  constexpr float kLargestOutput = 1e6;
  for (size_t at = 0; at < nodes.size(); ++at) {
    const Node& node = nodes[at];
    if (!(std::abs(node.value) < kLargestOutput) || static_cast<size_t>(node.signal) >= kSignalCount) return false;
    if (node.left != 0 && (node.left <= at || size_t{node.left} + 1 >= nodes.size())) return false;
  }
  return std::abs(bias) < kLargestOutput && std::ranges::all_of(roots, [&](uint32_t at) { return at < nodes.size(); });
}

Trees::Trees(Shape shape) : shape_(std::move(shape)), steps_(shape_.nodes.size()) {
  std::vector<uint32_t> depths(steps_.size());
  for (auto at = static_cast<uint32_t>(steps_.size()); at-- > 0;) {
    const Node& node = shape_.nodes[at];
    const auto input =
        static_cast<uint32_t>(static_cast<size_t>(node.signal) + (node.missing_goes_left ? 0 : kSignalCount));
    steps_[at] = node.left == 0 ? Step{kMissing, at, 0} : Step{node.split, node.left, input};
    if (node.left != 0) depths[at] = 1 + std::max(depths[node.left], depths[node.left + 1]);
  }
  for (const uint32_t root : shape_.roots) {
    if (teams_.empty() || teams_.back().size == Team::kSize) teams_.emplace_back();
    Team& team = teams_.back();
    team.roots[team.size++] = root;
    team.depth = std::max(team.depth, depths[root]);
  }
}

Trees::Inputs Trees::inputs_of(const Signals& signals) {
  Inputs inputs;
  for (size_t i = 0; i < kSignalCount; ++i) {
    const float value = signals.values[i];
    inputs[i] = std::isnan(value) ? -INFINITY : value;
    inputs[kSignalCount + i] = std::isnan(value) ? INFINITY : value;
  }
  return inputs;
}

float Trees::margin(const Signals& signals) const {
  const Inputs inputs = inputs_of(signals);
  float sum = shape_.bias;
  for (const Team& team : teams_) {
    std::array<uint32_t, Team::kSize> places = team.roots;
    for (uint32_t level = 0; level < team.depth; ++level) {
#pragma GCC unroll 8
      for (uint32_t& at : places) at = steps_[at].next(inputs);
    }
    for (size_t i = 0; i < team.size; ++i) sum += shape_.nodes[places[i]].value;
  }
  return sum;
}

std::array<float, kSignalCount> Trees::contributions(const Signals& signals) const {
  const Inputs inputs = inputs_of(signals);
  std::array<float, kSignalCount> moved{};
  for (const Team& team : teams_) {
    for (uint32_t at : std::span(team.roots).first(team.size)) {
      for (uint32_t level = 0; level < team.depth; ++level) {
        const Node& from = shape_.nodes[std::exchange(at, steps_[at].next(inputs))];
        moved[static_cast<size_t>(from.signal)] += shape_.nodes[at].value - from.value;
      }
    }
  }
  return moved;
}

}  // namespace precedent
