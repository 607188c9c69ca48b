#include "store/index/graph.hpp"

// hnswlib's own distance functions are not used, and their headers define symbols that are not inline.
#define NO_MANUAL_VECTORIZATION
#include <hnswlib/hnswlib.h>

#include <algorithm>
#include <functional>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/random.hpp"
#include "store/format/bytes.hpp"

namespace precedent {
namespace {

constexpr size_t kLinksPerNode = 16;
constexpr size_t kBuildBreadth = 64;
constexpr size_t kSpareBreadth = 8;
constexpr size_t kMaxLoners = 32;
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

struct Graph::Links : hnswlib::SpaceInterface<int64_t> {
  explicit Links(const Rows& of) : rows(of), hnsw(this, 1, kLinksPerNode, kBuildBreadth) { reserve(kLinksPerNode); }

  size_t get_data_size() override { return sizeof(uint32_t); }
  hnswlib::DISTFUNC<int64_t> get_dist_func() override { return distance; }
  void* get_dist_func_param() override { return const_cast<Rows*>(&rows); }

  void reserve(size_t nodes) {
    if (nodes <= hnsw.max_elements_) return;
    hnsw.resizeIndex(nodes + nodes / 2);
    // hnswlib makes 65,536 of these, 2.6 MB, but indexes them by node.
    std::vector<std::mutex>(std::min<size_t>(hnsw.max_elements_, 65'536)).swap(hnsw.link_list_update_locks_);
  }

  std::span<hnswlib::tableint> neighbours(uint32_t node, int level) const {
    hnswlib::linklistsizeint* list = hnsw.get_linklist_at_level(node, level);
    return {list + 1, hnsw.getListCount(list)};
  }

  // Makes a node with no links, as hnswlib's own loader does from a file.
  void append(uint32_t slot, int level) {
    const auto node = static_cast<uint32_t>(hnsw.cur_element_count);
    reserve(node + 1);
    std::memset(hnsw.get_linklist0(node), 0, hnsw.size_data_per_element_);
    std::memcpy(hnsw.getDataByInternalId(node), &slot, sizeof slot);
    hnsw.setExternalLabel(node, node);
    if (level > 0) {
      hnsw.linkLists_[node] = static_cast<char*>(std::calloc(static_cast<size_t>(level), hnsw.size_links_per_element_));
      if (hnsw.linkLists_[node] == nullptr) throw std::bad_alloc();
    }
    hnsw.element_levels_[node] = level;
    ++hnsw.cur_element_count;
    if (level <= hnsw.maxlevel_) return;
    hnsw.maxlevel_ = level;
    hnsw.enterpoint_node_ = node;
  }

  const Rows& rows;
  hnswlib::HierarchicalNSW<int64_t> hnsw;
};

Graph::Graph(const Rows& rows) : rows_(rows), links_(std::make_unique<Links>(rows)) {}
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
  hnswlib::HierarchicalNSW<int64_t>& hnsw = links_->hnsw;
  links_->reserve(node + 1);
  // The level depends on the node alone, not on how many were added since the graph was loaded.
  hnsw.level_generator_.seed(static_cast<uint32_t>(Random(node).next()));
  hnsw.addPoint(&point, node);
  hnsw.label_lookup_.clear();  // It serves updates, and no node is ever updated.

  int64_t nearest = std::numeric_limits<uint32_t>::max();
  for (const uint32_t other : links_->neighbours(node, 0)) {
    nearest = std::min(nearest, distance(&point, &latest_slot_[other], &rows_));
  }
  const std::pair<int64_t, uint32_t> loner{nearest, node};
  loners_.insert(std::ranges::upper_bound(loners_, loner, std::greater<>()), loner);
  if (loners_.size() > kMaxLoners) loners_.pop_back();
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
    for (const auto& [apart, node] : links_->hnsw.searchKnnCloserFirst(&point, breadth)) {
      const auto closeness = static_cast<int32_t>(point.half - apart);
      if (may_place(closeness)) take(static_cast<uint32_t>(node), closeness);
    }
    if (has_enough()) {
      for (const auto& [isolation, node] : loners_) {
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
    const int top = links_->hnsw.element_levels_[node];
    out.count(static_cast<uint64_t>(top));
    for (int level = 0; level <= top; ++level) {
      const std::span<const uint32_t> others = links_->neighbours(node, level);
      out.count(others.size());
      out.counts(others.size(), [&](auto add) { std::ranges::for_each(others, add); });
    }
  }
  out.count(loners_.size());
  for (const auto& [isolation, node] : loners_) {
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
  hnswlib::HierarchicalNSW<int64_t>& hnsw = links_->hnsw;
  const size_t nodes = first_slots.size();
  for (uint32_t node = 0; node < nodes; ++node) {
    const auto top = static_cast<int>(in.count(kMaxLevel));
    links_->append(first_slots[node], top);
    for (int level = 0; level <= top; ++level) {
      const auto links = static_cast<uint16_t>(in.count(level == 0 ? hnsw.maxM0_ : hnsw.maxM_));
      hnsw.setListCount(hnsw.get_linklist_at_level(node, level), links);
      for (uint32_t& other : links_->neighbours(node, level)) other = static_cast<uint32_t>(in.count(nodes - 1));
    }
  }
  for (uint32_t node = 0; node < nodes; ++node) {
    for (int level = 0; level <= hnsw.element_levels_[node]; ++level) {
      for (const uint32_t other : links_->neighbours(node, level)) {
        if (other == node || hnsw.element_levels_[other] < level) throw DamageError("a link leads nowhere");
      }
    }
  }
  loners_.resize(in.count(std::min(nodes, kMaxLoners)));
  for (auto& [isolation, node] : loners_) {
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
  constexpr size_t kPerNodeOverhead = 2 * sizeof(std::mutex) + 16;
  constexpr size_t kPerHashEntry = 48;
  const hnswlib::HierarchicalNSW<int64_t>& hnsw = links_->hnsw;
  return sizeof(Links) + hnsw.max_elements_ * (hnsw.size_data_per_element_ + kPerNodeOverhead) +
         latest_slot_.size() * kPerHashEntry + previous_equal_.capacity() * sizeof(uint32_t);
}

}  // namespace precedent
