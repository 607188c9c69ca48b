#pragma once

#include <cstdint>
#include <list>
#include <unordered_map>
#include <vector>

#include "store/disk/stored_memory.hpp"
#include "store/options.hpp"

namespace precedent {

struct CacheFigures {
  uint64_t hits = 0;
  uint64_t misses = 0;
  uint64_t rebuilt_graphs = 0;
  size_t cards = 0;
  size_t bytes = 0;
};

// The most recently used cards, up to a number of bytes. Cards leave only in `evict`, which follows `save`, so one that
// was handed out stays valid until then, and none leaves unsaved.
class CardCache {
 public:
  explicit CardCache(const StoreOptions& options) : options_(options) {}

  Memory& get(const Database& database, const CardKey& owner);
  // Null unless the card is cached.
  Briefs* briefs(const CardKey& owner);
  // Whether the card is cached, with charges of its own.
  bool has_past(const CardKey& card) const;

  void save(Database& database);
  void evict();

  const CacheFigures& figures() const { return figures_; }

 private:
  struct Card {
    Card(const Database& database, const CardKey& owner, size_t graph_from);

    CardKey key;
    StoredMemory stored;
    size_t counted_bytes = 0;
    bool handed_out = false;
  };

  StoreOptions options_;
  std::list<Card> by_use_;  // Most recent first, so those that were handed out are at the front.
  std::unordered_map<CardKey, std::list<Card>::iterator, CardKeyHash> by_key_;
  CacheFigures figures_;
};

}  // namespace precedent
