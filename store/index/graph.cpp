#include "store/index/graph.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/random.hpp"
#include "store/format/bytes.hpp"

namespace precedent {
namespace {

constexpr size_t kLinksPerNode = 16;
constexpr size_t kBuildBreadth = 64;
constexpr size_t kSpareBreadth = 8;
constexpr size_t kMaxOutliers = 32;
constexpr uint64_t kMaxLevel = 32;
constexpr uint32_t kNoSlot = std::numeric_limits<uint32_t>::max();

// What hnswlib holds for a node is a slot. A query is a slot that does not exist, followed by its vector.
struct Query {
  uint32_t slot = kNoSlot;
  int32_t half = 0;
  Vector vector;
};

uint32_t slot_at(const void* point) {
  uint32_t slot = 0;
  std::memcpy(&slot, point, sizeof slot);
  return slot;
}

// Half the squared distance. hnswlib passes a query only as the first point.
int64_t distance(const void* from, const void* to, const void* context) {
  const auto& rows = *static_cast<const Rows*>(context);
  if (const uint32_t slot = slot_at(from); slot != kNoSlot) {
    return int64_t{rows.half(slot)} - rows.closeness(rows.at(slot), slot_at(to));
  }
  const auto& query = *static_cast<const Query*>(from);
  return int64_t{query.half} - rows.closeness(query.vector, slot_at(to));
}

// Trailing zeros are left out, so that the hash survives the rows growing wider.
uint64_t hash_of(Vector vector, uint64_t seed = 0) {
  while (!vector.empty() && vector.back() == 0) vector = vector.first(vector.size() - 1);
  return quick_hash({reinterpret_cast<const char*>(vector.data()), vector.size_bytes()}, seed);
}

}  // namespace

Graph::Graph(const Rows& rows) : rows_(rows), hnsw_(distance, &rows, kLinksPerNode, kBuildBreadth) {}
Graph::~Graph() = default;

bool Graph::group_next() {
  const auto slot = static_cast<uint32_t>(covered());
  previous_equal_.push_back(kNoSlot);
  if (rows_.is_blank(slot)) return false;
  const uint64_t hash = hash_of(rows_.at(slot));
  for (auto [same, end] = node_by_hash_.equal_range(hash); same != end; ++same) {
    uint32_t& latest = latest_slot_[same->second];
    if (!std::ranges::equal(rows_.at(latest), rows_.at(slot))) continue;
    previous_equal_.back() = std::exchange(latest, slot);
    return false;
  }
  node_by_hash_.emplace(hash, static_cast<uint32_t>(latest_slot_.size()));
  latest_slot_.push_back(slot);
  return true;
}

void Graph::cover_next() {
  if (!group_next()) return;
  const auto node = static_cast<uint32_t>(latest_slot_.size() - 1);
  const Query point{.slot = latest_slot_.back(), .vector = {}};
  // The level depends on the node alone, not on how many were added since the graph was loaded.
  hnsw_.insert(&point, static_cast<uint32_t>(Random(node).next()));

  int64_t nearest = std::numeric_limits<uint32_t>::max();
  for (const uint32_t other : hnsw_.links(node, 0)) {
    nearest = std::min(nearest, distance(&point, &latest_slot_[other], &rows_));
  }
  const std::pair<int64_t, uint32_t> outlier{nearest, node};
  outliers_.insert(std::ranges::upper_bound(outliers_, outlier, std::greater<>()), outlier);
  if (outliers_.size() > kMaxOutliers) outliers_.pop_back();
}

bool Graph::search(Vector query, size_t count, SlotFilter wanted, std::vector<Hit>& out) const {
  const size_t start = out.size();
  const auto take = [&](uint32_t node, int32_t closeness) {
    size_t taken = 0;
    for (uint32_t slot = latest_slot_[node]; slot != kNoSlot && taken < count; slot = previous_equal_[slot]) {
      if (!wanted(slot)) continue;
      out.push_back(hit_of(closeness, slot));
      ++taken;
    }
  };
  const Query point{.half = Rows::half_of(query), .vector = query};
  // The far end of a search is its least reliable part, so twice the hits that are needed must pass the filter.
  const auto has_enough = [&] { return out.size() - start >= 2 * count; };
  // The filter can cost more than the search, so it is not asked about a node that cannot make the list.
  const auto may_place = [&](int32_t closeness) {
    return !has_enough() || closeness >= closeness_of(out[start + count - 1]);
  };
  size_t breadth = 3 * count + kSpareBreadth;
  do {
    for (const auto& [apart, node] : hnsw_.search(&point, breadth)) {
      const auto closeness = static_cast<int32_t>(point.half - apart);
      if (may_place(closeness)) take(static_cast<uint32_t>(node), closeness);
    }
    if (has_enough()) {
      for (const auto& [isolation, node] : outliers_) {
        const int32_t closeness = rows_.closeness(query, latest_slot_[node]);
        if (may_place(closeness)) take(node, closeness);
      }
      return true;
    }
    out.resize(start);
    breadth *= 4;
  } while (breadth * 32 < latest_slot_.size());
  return false;
}

uint64_t Graph::rows_checksum() const {
  uint64_t checksum = 0;
  for (uint32_t slot = 0; slot < covered(); ++slot) checksum = hash_of(rows_.at(slot), checksum);
  return checksum;
}

std::string Graph::snapshot() const {
  std::string body;
  Writer out(body);
  out.count(covered());
  for (uint32_t node = 0; node < latest_slot_.size(); ++node) {
    const int top = hnsw_.top_level(node);
    out.count(static_cast<uint64_t>(top));
    for (int level = 0; level <= top; ++level) {
      const std::span<const uint32_t> others = hnsw_.links(node, level);
      out.count(others.size());
      out.counts(others.size(), [&](auto add) { std::ranges::for_each(others, add); });
    }
  }
  out.count(outliers_.size());
  for (const auto& [isolation, node] : outliers_) {
    out.integer(isolation);
    out.count(node);
  }
  out.fixed(rows_checksum());
  out.fixed(quick_hash(body));
  return body;
}

void Graph::read(std::string_view body) {
  Reader in(body);
  const uint64_t slots = in.count(rows_.size());
  std::vector<uint32_t> first_slots;
  while (covered() < slots) {
    if (group_next()) first_slots.push_back(latest_slot_.back());
  }
  const size_t nodes = first_slots.size();
  for (uint32_t node = 0; node < nodes; ++node) {
    const auto top = static_cast<int>(in.count(kMaxLevel));
    hnsw_.append(first_slots[node], top);
    for (int level = 0; level <= top; ++level) {
      for (uint32_t& other : hnsw_.resize_links(node, level, in.count(hnsw_.most_links(level))))
        other = static_cast<uint32_t>(in.count(nodes - 1));
    }
  }
  for (uint32_t node = 0; node < nodes; ++node) {
    for (int level = 0; level <= hnsw_.top_level(node); ++level) {
      for (const uint32_t other : hnsw_.links(node, level)) {
        if (other == node || hnsw_.top_level(other) < level) throw DamageError("a link leads nowhere");
      }
    }
  }
  outliers_.resize(in.count(std::min(nodes, kMaxOutliers)));
  for (auto& [isolation, node] : outliers_) {
    isolation = in.integer();
    node = static_cast<uint32_t>(in.count(nodes - 1));
  }
  if (in.fixed<uint64_t>() != rows_checksum()) throw DamageError("the snapshot is of other vectors");
  in.expect_end();
}

std::unique_ptr<Graph> Graph::restore(const Rows& rows, std::string_view snapshot) {
  if (snapshot.size() < sizeof(uint64_t)) return nullptr;
  const std::string_view body = snapshot.substr(0, snapshot.size() - sizeof(uint64_t));
  if (Reader(snapshot.substr(body.size())).fixed<uint64_t>() != quick_hash(body)) return nullptr;
  auto graph = std::make_unique<Graph>(rows);
  try {
    graph->read(body);
  } catch (const DamageError&) {
    return nullptr;
  }
  return graph;
}

size_t Graph::bytes() const {
  constexpr size_t kPerHashEntry = 48;
  return hnsw_.bytes() +

         latest_slot_.size() * kPerHashEntry + previous_equal_.capacity() * sizeof(uint32_t);
}

}  // namespace precedent
