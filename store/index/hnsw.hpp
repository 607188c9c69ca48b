#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace precedent {

// hnswlib's graph, with the access to its links that a snapshot needs. Only hnsw.cpp knows the library, and it builds
// with versions 0.6 to 0.8. A node holds a 32-bit value, and nodes are numbered as they are added. Any number of
// threads may search while none changes it.
class Hnsw {
 public:
  // Between two points, each of which starts with its value. Only the first can be a query.
  using Distance = int64_t (*)(const void* from, const void* to, const void* context);

  Hnsw(Distance distance, const void* context, size_t links_per_node, size_t build_breadth);
  ~Hnsw();
  Hnsw(const Hnsw&) = delete;
  Hnsw& operator=(const Hnsw&) = delete;

  // `seed` decides the node's level.
  void insert(const void* point, uint32_t seed);
  // Pairs of distance and node, nearest first.
  std::vector<std::pair<int64_t, size_t>> search(const void* query, size_t breadth) const;

  int top_level(uint32_t node) const;
  std::span<uint32_t> links(uint32_t node, int level) const;
  size_t most_links(int level) const;

  // For loading: adds a node with no links, and makes room for some.
  void append(uint32_t value, int level);
  std::span<uint32_t> resize_links(uint32_t node, int level, size_t count);

  size_t bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace precedent
