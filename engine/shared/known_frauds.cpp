#include "engine/shared/known_frauds.hpp"

#include <algorithm>

namespace precedent::known_frauds {
namespace {

constexpr size_t kCapacity = 16'384;
constexpr size_t kInsertsPerStep = 48;

}  // namespace

void update(SharedStorage& shared, Entry entry, Vector vector) {
  Memory& frauds = shared.known_frauds();
  const auto known = std::ranges::find(frauds.entries(), entry.sequence, &Entry::sequence);
  if (known != frauds.entries().end()) {
    // A withdrawn fraud keeps its slot, hidden by its label, so that a correction does not rebuild the graph.
    entry.position = known->position;

    frauds.replace(static_cast<uint32_t>(known - frauds.entries().begin()), entry);
    return;
  }
  if (entry.label != Label::kFraud || entry.over_daily_limit) return;
  entry.position = frauds.size() == 0 ? 0 : frauds.entries().back().position + 1;
  frauds.add(entry, vector);
}

void maintain(SharedStorage& shared) {
  Memory& frauds = shared.known_frauds();
  if (frauds.size() >= kCapacity)
    frauds.remove_if([&](uint32_t slot) { return slot < frauds.size() - kCapacity * 3 / 4; });
  frauds.extend_graph(kInsertsPerStep);
}

}  // namespace precedent::known_frauds
