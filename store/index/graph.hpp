#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "store/index/hnsw.hpp"
#include "store/index/rows.hpp"

namespace precedent {

// An hnswlib graph over the first slots of some rows. It holds links only, and reads the vectors from the rows.
//
// Two things defeat a plain HNSW graph, and both are common on a card. Equal vectors link only to each other, so they
// share one node here. An outlier loses the links that led to it, so the most isolated nodes are always checked.
class Graph {
 public:
  explicit Graph(const Rows& rows);
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // The number of slots in the graph.
  size_t covered() const { return previous_equal_.size(); }

  // Takes in the next slot. The graph is a function of the vectors alone, however often it was saved on the way.
  void cover_next();

  // Appends hits that pass the filter, including the `count` nearest. False, with nothing appended, if too few near
  // ones are wanted for the graph to beat a scan.
  bool search(Vector query, size_t count, SlotFilter wanted, std::vector<Hit>& out) const;

  std::string snapshot() const;

  // Null if the snapshot is damaged, or is not of these rows.
  static std::unique_ptr<Graph> restore(const Rows& rows, std::string_view snapshot);

  size_t bytes() const;

 private:
  // Files the next slot under its vector, and says whether that vector needs a new node.
  bool group_next();
  uint64_t rows_checksum() const;
  void read(std::string_view body);

  const Rows& rows_;
  Hnsw hnsw_;
  std::unordered_multimap<uint64_t, uint32_t> node_by_hash_;
  std::vector<uint32_t> latest_slot_;     // By node.
  std::vector<uint32_t> previous_equal_;  // By slot.
  std::vector<std::pair<int64_t, uint32_t>>
      outliers_;  // Distance to the nearest node when added, and node; descending.
};

}  // namespace precedent
