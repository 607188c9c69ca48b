#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/disk/files.hpp"

namespace precedent {

// Sorts more values than fit in memory. Sorted chunks spill to a file in TMPDIR that has no name, so nothing is left
// behind.
class Sorter {
 public:
  struct Key {
    int64_t major = 0;
    uint64_t minor = 0;

    auto operator<=>(const Key&) const = default;
  };

  explicit Sorter(size_t memory_bytes = size_t{24} << 20) : memory_bytes_(memory_bytes) {}

  void add(Key key, std::string_view value);

  // Call once, after the last `add`.
  void finish();

  // One pass in order of key. Any number may be under way.
  class Cursor {
   public:
    explicit Cursor(const Sorter& sorter);

    bool valid() const { return !heap_.empty(); }
    Key key() const { return heap_.front()->key; }
    std::string_view value() const { return heap_.front()->value; }
    void next();

   private:
    struct Chunk {
      uint64_t offset = 0;  // Of the bytes not yet buffered.
      uint64_t end = 0;
      std::string buffer{};
      std::string_view unread{};
      Key key{};
      std::string_view value{};
    };

    bool advance(Chunk& chunk) const;
    void buffer(Chunk& chunk, size_t bytes) const;

    const Sorter& sorter_;
    std::vector<Chunk> chunks_;
    std::vector<Chunk*> heap_;
  };

 private:
  struct Item {
    Key key;
    uint32_t offset;
    uint32_t size;
  };

  void close_chunk(bool spill);

  size_t memory_bytes_;
  std::string values_;
  std::vector<Item> items_;
  std::string only_chunk_;  // Where everything fitted in memory.
  Descriptor spill_;
  std::vector<uint64_t> chunk_ends_;
};

}  // namespace precedent
