#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "engine/charge/charge.hpp"

namespace precedent {

// The share of all cards that one storage holds. A card that replaces another is held with that one.
struct Partition {
  static constexpr size_t kMost = 64;

  size_t index = 0;
  size_t count = 1;

  // By the half of the key that `card_id` does not use.
  static size_t of(const CardKey& card, size_t count) {
    uint64_t half = 0;
    std::memcpy(&half, card.bytes.data() + sizeof half, sizeof half);
    return half % count;
  }

  bool is_whole() const { return count == 1; }
  bool holds(const CardKey& owner) const { return is_whole() || of(owner, count) == index; }
  bool operator==(const Partition&) const = default;
};

}  // namespace precedent
