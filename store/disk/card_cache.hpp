#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/base/workers.hpp"
#include "store/disk/page_cache.hpp"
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

// The memories of recently used cards. One that was handed out stays valid until `evict`.
class CardCache {
 public:
  explicit CardCache(StoreOptions options) : options_(std::move(options)) {}

  Memory& get(const Database& database, const CardKey& owner);
  // Reads those that are not cached.
  void preload(const Database& database, std::span<const CardKey> owners, Workers& workers);
  // Null unless the card is cached.
  StoredMemory* cached(const CardKey& owner) const;

  void save(Database& database);
  void evict();
  // Lets go of one card at once. It must have been saved.
  void drop(const CardKey& owner) { pages_.drop(owner); }

  size_t graph_from() const { return options_.graph_from; }
  const CacheFigures& figures() const { return figures_; }

 private:
  using Pages = PageCache<CardKey, StoredMemory, CardKeyHash>;

  std::unique_ptr<Pages::Page> load(const Database& database, const CardKey& owner) const;
  Pages::Page& admit(std::unique_ptr<Pages::Page> card);

  StoreOptions options_;
  Pages pages_;
  CacheFigures figures_;
};

}  // namespace precedent
