#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/recall/key_memory.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// The memories of cards' attempts and of their keys, with a cache of up to a number of bytes. They follow from the
// records, so whatever damage takes from one is only missed, and a salvage fills them again.
class KeyTable {
 public:
  explicit KeyTable(size_t cache_bytes) : cache_bytes_(cache_bytes) {}

  // Valid until `save`.
  KeyMemory& get(const Database& database, uint64_t id);
  // Neither of these loads the memory.
  void remove(Database& database, uint64_t id, KeyMemory::Stamp stamp);
  void drop(Database& database, uint64_t id);

  // Stages whatever has changed, and trims the cache.
  void save(Database& database);
  // Deletes some of the attempts, of any key. False once none are left.
  bool clear_some(Database& database);

 private:
  struct Page {
    uint64_t id = 0;
    KeyMemory memory{};
    size_t counted_bytes = 0;
    bool handed_out = false;
    bool used_again = false;
  };

  Page& hand_out(Page& page);
  void evict();

  size_t cache_bytes_;
  size_t bytes_ = 0;
  boost::unordered_flat_map<uint64_t, std::unique_ptr<Page>> pages_;
  std::deque<Page*> by_turn_;  // The first is next to leave, unless it has been used again: then it goes to the back.
  std::vector<Page*> handed_out_;
  std::string cleared_until_;
};

// The `key_id` of each value that a charge has in these columns.
std::vector<uint64_t> key_ids_of(const Charge& charge, std::span<const std::string> columns);

// Without whatever is damaged.
KeyMemory read_key_memory(const Database& database, uint64_t id);

}  // namespace precedent
