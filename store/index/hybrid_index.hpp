#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "engine/recall/vector_index.hpp"
#include "store/index/graph.hpp"
#include "store/index/rows.hpp"

namespace precedent {

// An exact scan that becomes a graph once it holds more than `graph_from` vectors. The graph takes in a few slots at
// each `extend_graph`, and the slots that it does not yet cover are scanned.
class HybridIndex final : public VectorIndex {
 public:
  explicit HybridIndex(size_t graph_from) : graph_from_(graph_from) {}
  HybridIndex(const HybridIndex&) = delete;
  HybridIndex& operator=(const HybridIndex&) = delete;

  // For `Storage::graph_for`.
  static std::unique_ptr<VectorIndex> if_graph(size_t vectors, size_t graph_from) {
    return vectors > graph_from ? std::make_unique<HybridIndex>(graph_from) : nullptr;
  }

  size_t size() const override { return rows_.size(); }
  Vector at(uint32_t slot) const override { return rows_.at(slot); }
  void add(Vector vector) override { rows_.add(vector); }
  void replace(uint32_t slot, Vector vector) override;
  void keep(std::span<const uint32_t> slots) override;
  void extend_graph(size_t inserts) override;
  void search(Vector query, size_t count, SlotFilter wanted, std::vector<Neighbour>& out) const override;

  void reserve(size_t slots, size_t width) { rows_.reserve(slots, width); }
  size_t covered() const { return graph_ ? graph_->covered() : 0; }

  // Whether the last snapshot is far enough behind the graph to be worth replacing.
  bool wants_snapshot() const;
  std::string take_snapshot();

  // Whether the graph has been dropped since this was last asked, which leaves any snapshot of it useless.
  bool take_dropped() { return std::exchange(dropped_, false); }

  // Brings back a graph of `covered` slots, from the snapshot where it is sound and from the vectors for the rest.
  // False if there was a snapshot and it was damaged.
  bool restore(std::string_view snapshot, size_t covered);

  size_t bytes() const { return sizeof *this + rows_.bytes() + (graph_ ? graph_->bytes() : 0); }

 private:
  void cover(size_t slots);
  void drop_graph();

  size_t graph_from_;
  Rows rows_;
  std::unique_ptr<Graph> graph_;
  size_t snapshot_covers_ = 0;
  bool dropped_ = false;
};

}  // namespace precedent
