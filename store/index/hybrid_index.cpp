#include "store/index/hybrid_index.hpp"

#include <algorithm>
#include <functional>

namespace precedent {

void HybridIndex::drop_graph() {
  dropped_ = dropped_ || graph_ != nullptr;
  graph_.reset();
  snapshot_covers_ = 0;
}

void HybridIndex::replace(uint32_t slot, Vector vector) {
  if (slot < covered()) drop_graph();
  rows_.replace(slot, vector);
}

void HybridIndex::keep(std::span<const uint32_t> slots) {
  // A rebuilt graph has no deleted nodes to return by mistake or to crowd out live ones.
  drop_graph();
  rows_.keep(slots);
}

void HybridIndex::cover(size_t slots) {
  if (!graph_ && slots > 0) graph_ = std::make_unique<Graph>(rows_);
  while (covered() < std::min(slots, size())) graph_->cover_next();
}

void HybridIndex::extend_graph(size_t inserts) {
  if (size() > graph_from_) cover(covered() + inserts);
}

void HybridIndex::search(Vector query, size_t count, SlotFilter wanted, std::vector<Neighbour>& out) const {
  thread_local std::vector<Hit> hits;
  out.clear();
  const int32_t half = Rows::half_of(query);
  if (half == 0 || count == 0) return;
  rows_.scan(query, static_cast<uint32_t>(covered()), count, wanted, hits);
  if (graph_ && graph_->search(query, count, wanted, hits)) {
    std::ranges::sort(hits, std::greater<>());
    hits.erase(std::unique(hits.begin(), hits.end()), hits.end());
    hits.resize(std::min(hits.size(), count));
  } else if (graph_) {
    rows_.scan(query, 0, count, wanted, hits);
  }
  for (const Hit hit : hits) {
    const auto half_squared_distance = static_cast<float>(int64_t{half} - closeness_of(hit));
    out.push_back({slot_of(hit), std::clamp(1 - half_squared_distance / (kVectorScale * kVectorScale), -1.0F, 1.0F)});
  }
}

bool HybridIndex::wants_snapshot() const {
  // Bounds both the inserts that loading has to redo and the bytes that are written for each charge.
  constexpr size_t kLeastSlots = 32;
  return covered() >= snapshot_covers_ + std::max(kLeastSlots, snapshot_covers_ / 32);
}

std::string HybridIndex::take_snapshot() {
  snapshot_covers_ = covered();
  return graph_ ? graph_->snapshot() : "";
}

bool HybridIndex::restore(std::string_view snapshot, size_t covered) {
  graph_ = Graph::restore(rows_, snapshot);
  if (this->covered() > covered) graph_.reset();
  const bool sound = snapshot.empty() || graph_ != nullptr;
  snapshot_covers_ = this->covered();
  cover(covered);
  return sound;
}

}  // namespace precedent
