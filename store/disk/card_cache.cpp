#include "store/disk/card_cache.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "engine/base/prefetch.hpp"
#include "store/format/keys.hpp"

namespace precedent {

std::unique_ptr<CardCache::Pages::Page> CardCache::load(const Database& database, const CardKey& owner) const {
  return std::make_unique<Pages::Page>(owner, database, keys::space(owner), options_.graph_from);
}

CardCache::Pages::Page& CardCache::admit(std::unique_ptr<Pages::Page> card) {
  ++figures_.misses;
  figures_.rebuilt_graphs += static_cast<uint64_t>(card->value.was_rebuilt());
  return pages_.admit(std::move(card));
}

Memory& CardCache::get(const Database& database, const CardKey& owner) {
  Pages::Page* found = pages_.find(owner);
  Pages::Page& card = found != nullptr ? *found : admit(load(database, owner));
  figures_.hits += static_cast<uint64_t>(card.used);
  return pages_.use(card).memory();
}

void CardCache::preload(const Database& database, std::span<const CardKey> owners, Workers& workers) {
  constexpr size_t kWorthThreads = 3;
  std::vector<CardKey> missing;
  for (const CardKey& owner : owners) {
    if (const Pages::Page* card = pages_.find(owner)) {
      prefetch(card, sizeof *card);
    } else {
      missing.push_back(owner);
    }
  }
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  std::vector<std::unique_ptr<Pages::Page>> loaded(missing.size());
  std::atomic<size_t> claimed = 0;
  const auto load_some = [&](size_t /*worker*/) {
    // A damaged card is left out, and fails when it is asked for.
    for (size_t next = claimed++; next < missing.size(); next = claimed++)
      database.try_reading([&] { loaded[next] = load(database, missing[next]); });
  };
  missing.size() < kWorthThreads ? load_some(0) : workers.run(load_some);
  for (std::unique_ptr<Pages::Page>& card : loaded) {
    if (card) admit(std::move(card));
  }
}

StoredMemory* CardCache::cached(const CardKey& owner) const {
  Pages::Page* card = pages_.find(owner);
  return card == nullptr ? nullptr : &card->value;
}

void CardCache::save(Database& database) {
  constexpr size_t kBookkeepingBytes = 384;  // The index, and the allocator's padding.
  pages_.save([&](Pages::Page& card) {
    card.value.save(database);
    return card.value.bytes() + kBookkeepingBytes;
  });
}

void CardCache::evict() {
  pages_.evict(options_.cache_bytes);
  figures_.cards = pages_.size();
  figures_.bytes = pages_.bytes();
}

}  // namespace precedent
