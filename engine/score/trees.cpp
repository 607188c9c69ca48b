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
    if (!(std::abs(node.value) < kLargestOutput)) return false;
    if (node.left != 0 && (node.left <= at || size_t{node.left} + 1 >= nodes.size())) return false;
  }
  return std::abs(bias) < kLargestOutput && std::ranges::all_of(roots, [&](uint32_t at) { return at < nodes.size(); });
}

Trees::Trees(Shape shape) : shape_(std::move(shape)), steps_(shape_.nodes.size()) {
  for (const Node& node : shape_.nodes) {
    if (node.left != 0) inputs_.push_back(node.signal);
  }
  std::ranges::sort(inputs_);
  inputs_.erase(std::unique(inputs_.begin(), inputs_.end()), inputs_.end());
  std::vector<uint32_t> depths(steps_.size());
  for (auto at = static_cast<uint32_t>(steps_.size()); at-- > 0;) {
    const Node& node = shape_.nodes[at];
    const auto input = 2 * static_cast<uint32_t>(std::ranges::lower_bound(inputs_, node.signal) - inputs_.begin()) +
                       (node.missing_goes_left ? 0 : 1);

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

const Trees::Inputs& Trees::inputs_of(const Signals& signals) const {
  thread_local Inputs inputs;
  inputs.resize(2 * inputs_.size() + 1);  // A leaf reads the first, whether or not there is a signal.
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const float value = signals.at(inputs_[i]);
    inputs[2 * i] = std::isnan(value) ? -INFINITY : value;
    inputs[2 * i + 1] = std::isnan(value) ? INFINITY : value;
  }
  return inputs;
}

float Trees::margin(const Signals& signals) const {
  const Inputs& inputs = inputs_of(signals);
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

std::vector<float> Trees::contributions(const Signals& signals, size_t signal_count) const {
  const Inputs& inputs = inputs_of(signals);
  std::vector<float> moved(signal_count);
  for (const Team& team : teams_) {
    for (uint32_t at : std::span(team.roots).first(team.size)) {
      for (uint32_t level = 0; level < team.depth; ++level) {
        const Node& from = shape_.nodes[std::exchange(at, steps_[at].next(inputs))];
        moved[from.signal] += shape_.nodes[at].value - from.value;
      }
    }
  }
  return moved;
}

}  // namespace precedent
