#include "store/index/hnsw.hpp"

// hnswlib's own distance functions are not used, and their headers define symbols that are not inline.
#define NO_MANUAL_VECTORIZATION
#include <algorithm>
#include <cstring>

#include <hnswlib/hnswlib.h>

#include "engine/base/invariant.hpp"

namespace precedent {
namespace {

// hnswlib makes 65,536 mutexes for each graph, which is 2.6 MB for each card that has one.
template <class Index>
void shrink_locks(Index& index) {
  if constexpr (requires { index.label_op_locks_; }) {
    std::vector<std::mutex>().swap(index.label_op_locks_);  // From 0.7, they serve only calls that are not made here.
  } else {
    std::vector<std::mutex>(std::min<size_t>(index.max_elements_, 65'536)).swap(index.link_list_update_locks_);
  }
}

}  // namespace

struct Hnsw::State : hnswlib::SpaceInterface<int64_t> {
  State(Distance given, const void* of, size_t links_per_node, size_t build_breadth)
      : distance(given), context(of), index(this, 1, links_per_node, build_breadth) {
    reserve(links_per_node);
  }

  size_t get_data_size() override { return sizeof(uint32_t); }
  hnswlib::DISTFUNC<int64_t> get_dist_func() override { return distance; }
  void* get_dist_func_param() override { return const_cast<void*>(context); }

  void reserve(size_t nodes) {
    if (nodes <= index.max_elements_) return;
    index.resizeIndex(nodes + nodes / 2);
    shrink_locks(index);
  }

  uint32_t next_node() {
    const auto node = static_cast<uint32_t>(index.cur_element_count);
    reserve(node + 1);
    return node;
  }

  Distance distance;
  const void* context;
  hnswlib::HierarchicalNSW<int64_t> index;
};

Hnsw::Hnsw(Distance distance, const void* context, size_t links_per_node, size_t build_breadth)
    : state_(std::make_unique<State>(distance, context, links_per_node, build_breadth)) {}

Hnsw::~Hnsw() = default;

void Hnsw::insert(const void* point, uint32_t seed) {
  constexpr int kRandomLevel = -1;
  state_->index.level_generator_.seed(seed);
  state_->index.addPoint(point, state_->next_node(), kRandomLevel);
  state_->index.label_lookup_.clear();  // It serves updates, and no node is ever updated.
}

std::vector<std::pair<int64_t, size_t>> Hnsw::search(const void* query, size_t breadth) const {
  return state_->index.searchKnnCloserFirst(query, breadth);
}

int Hnsw::top_level(uint32_t node) const { return state_->index.element_levels_[node]; }

std::span<uint32_t> Hnsw::links(uint32_t node, int level) const {
  hnswlib::linklistsizeint* list = state_->index.get_linklist_at_level(node, level);
  return {list + 1, state_->index.getListCount(list)};
}

size_t Hnsw::most_links(int level) const { return level == 0 ? state_->index.maxM0_ : state_->index.maxM_; }

// It does what hnswlib's own loader does with a file.
void Hnsw::append(uint32_t value, int level) {
  const uint32_t node = state_->next_node();
  hnswlib::HierarchicalNSW<int64_t>& index = state_->index;
  std::memset(index.get_linklist0(node), 0, index.size_data_per_element_);
  std::memcpy(index.getDataByInternalId(node), &value, sizeof value);
  index.setExternalLabel(node, node);
  if (level > 0) {
    index.linkLists_[node] = static_cast<char*>(std::calloc(static_cast<size_t>(level), index.size_links_per_element_));
    if (index.linkLists_[node] == nullptr) throw std::bad_alloc();
  }
  index.element_levels_[node] = level;
  ++index.cur_element_count;
  if (level <= index.maxlevel_) return;
  index.maxlevel_ = level;
  index.enterpoint_node_ = node;
}

std::span<uint32_t> Hnsw::resize_links(uint32_t node, int level, size_t count) {
  invariant(level <= top_level(node) && count <= most_links(level), "a node's links fit in its list");
  state_->index.setListCount(state_->index.get_linklist_at_level(node, level), static_cast<uint16_t>(count));
  return links(node, level);
}

size_t Hnsw::bytes() const {
  constexpr size_t kPerNodeOverhead = 2 * sizeof(std::mutex) + 16;
  return sizeof(State) + state_->index.max_elements_ * (state_->index.size_data_per_element_ + kPerNodeOverhead);
}

}  // namespace precedent
