#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "engine/recall/vector_index.hpp"

namespace precedent {

// A slot and how close it is to a query, packed so that a higher number is nearer and, of equals, later.
using Hit = int64_t;

constexpr Hit hit_of(int32_t closeness, uint32_t slot) { return int64_t{closeness} * (int64_t{1} << 32) + slot; }
constexpr uint32_t slot_of(Hit hit) { return static_cast<uint32_t>(hit); }
constexpr int32_t closeness_of(Hit hit) { return static_cast<int32_t>(hit >> 32); }

// Vectors side by side in one block, no wider than the widest of them, and the exact search over them.
// Nearness is by squared distance, which for unit vectors is the order of cosine but stays a metric after rounding.
class Rows {
 public:
  size_t size() const { return halves_.size(); }
  Vector at(uint32_t slot) const { return {block_.get() + slot * stride_, stride_}; }

  // A vector with no direction. It fills a slot and is never found.
  bool is_blank(uint32_t slot) const { return halves_[slot] == kBlank; }
  int32_t half(uint32_t slot) const { return halves_[slot]; }

  void reserve(size_t slots, size_t width);
  void add(Vector vector);
  void replace(uint32_t slot, Vector vector);
  void keep(std::span<const uint32_t> slots);

  int32_t closeness(Vector query, uint32_t slot) const;

  // The `count` best wanted hits from slot `first` on, best first.
  void scan(Vector query, uint32_t first, size_t count, SlotFilter wanted, std::vector<Hit>& out) const;

  size_t bytes() const { return capacity_ * stride_ * sizeof(int16_t) + halves_.capacity() * sizeof(int32_t); }

  static int32_t half_of(Vector vector);

 private:
  static constexpr int32_t kBlank = std::numeric_limits<int32_t>::max();
  static constexpr std::align_val_t kCacheLine{64};

  struct Release {
    void operator()(int16_t* block) const { ::operator delete(block, kCacheLine); }
  };

  void reshape(size_t capacity, size_t stride);

  std::unique_ptr<int16_t, Release> block_;
  size_t capacity_ = 0;
  size_t stride_ = kVectorChunk;
  std::vector<int32_t> halves_;  // Half of each row's squared length.
};

}  // namespace precedent
