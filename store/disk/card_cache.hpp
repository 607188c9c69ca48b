#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "engine/base/workers.hpp"
#include "store/disk/store_options.hpp"
#include "store/disk/stored_memory.hpp"

namespace precedent {

struct CacheFigures {
  uint64_t hits = 0;
  uint64_t misses = 0;
  uint64_t rebuilt_graphs = 0;
  size_t cards = 0;
  size_t bytes = 0;
};

// Recently used cards, up to a number of bytes. Cards leave only in `evict`, which follows `save`, so one that was
// handed out stays valid until then, and none leaves unsaved.
class CardCache {
 public:
  explicit CardCache(const StoreOptions& options);
  ~CardCache();
  CardCache(const CardCache&) = delete;
  CardCache& operator=(const CardCache&) = delete;

  Memory& get(const Database& database, const CardKey& owner);
  // Reads those that are not cached.
  void preload(const Database& database, std::span<const CardKey> owners, Workers& workers);
  // Null unless the card is cached.
  StoredMemory* cached(const CardKey& owner) const;

  void save(Database& database);
  void evict();
  // Lets go of one card at once. It must have been saved.
  void drop(const CardKey& owner);

  const CacheFigures& figures() const { return figures_; }

 private:
  struct Card;
  struct Index;

  Card* find(const CardKey& owner) const;
  Card& admit(std::unique_ptr<Card> card);

  StoreOptions options_;
  std::unique_ptr<Index> by_key_;
  std::deque<Card*> by_turn_;  // The first is next to leave, unless it has been used again: then it goes to the back.
  std::vector<Card*> handed_out_;
  CacheFigures figures_;
};

}  // namespace precedent
