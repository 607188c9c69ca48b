#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/function_ref.hpp"

namespace precedent {

// A unit vector in 16-bit fixed point. Integer arithmetic halves the memory, and gives the same neighbours whatever
// vector instructions a processor has. Its length is a multiple of kVectorChunk; all later components are zero.
using Vector = std::span<const int16_t>;

inline constexpr size_t kVectorChunk = 32;
inline constexpr float kVectorScale = 32'767;

// Empty for a vector that is all zero or not finite: it has no direction, and resembles nothing.
void quantise(std::span<const float> unit, std::vector<int16_t>& out);

struct Neighbour {
  uint32_t slot = 0;
  float cosine = 0;

  bool operator==(const Neighbour&) const = default;
};

using SlotFilter = FunctionRef<bool(uint32_t)>;

// Vectors in numbered slots. What it returns depends only on the calls made to it, not on whether it was saved and
// loaded in between. Any number of threads may search while none changes it.
class VectorIndex {
 public:
  virtual ~VectorIndex() = default;

  virtual size_t size() const = 0;
  virtual Vector at(uint32_t slot) const = 0;

  // Fills the next slot. It can be found at once.
  virtual void add(Vector vector) = 0;

  virtual void replace(uint32_t slot, Vector vector) = 0;

  // Drops every slot but these, which are ascending, and numbers them from zero.
  virtual void keep(std::span<const uint32_t> slots) = 0;

  // Does up to `inserts` steps of upkeep, so that building a graph never stalls one charge.
  virtual void extend_graph(size_t inserts) = 0;

  // The `count` nearest slots that pass the filter, nearest first; of equals, the later slot first.
  virtual void search(Vector query, size_t count, SlotFilter wanted, std::vector<Neighbour>& out) const = 0;
};

}  // namespace precedent
