#include "store/disk/card_cache.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/base/invariant.hpp"
#include "engine/base/prefetch.hpp"
#include "store/format/keys.hpp"

namespace precedent {

struct CardCache::Card {
  Card(const Database& database, const CardKey& owner, size_t graph_from)
      : key(owner), stored(database, keys::space(owner), graph_from) {}

  CardKey key;
  size_t counted_bytes = 0;
  bool handed_out = false;
  bool used = false;
  bool used_again = false;
  StoredMemory stored;
};

struct CardCache::Index : boost::unordered_flat_map<CardKey, std::unique_ptr<Card>, CardKeyHash> {};

CardCache::CardCache(const StoreOptions& options) : options_(options), by_key_(std::make_unique<Index>()) {}

CardCache::~CardCache() = default;

CardCache::Card* CardCache::find(const CardKey& owner) const {
  const auto found = by_key_->find(owner);
  return found == by_key_->end() ? nullptr : found->second.get();
}

CardCache::Card& CardCache::admit(std::unique_ptr<Card> card) {
  Card& added = *card;
  by_key_->emplace(added.key, std::move(card));
  by_turn_.push_back(&added);
  added.handed_out = true;
  handed_out_.push_back(&added);
  ++figures_.misses;
  figures_.rebuilt_graphs += static_cast<uint64_t>(added.stored.was_rebuilt());
  return added;
}

Memory& CardCache::get(const Database& database, const CardKey& owner) {
  Card* found = find(owner);
  Card& card = found != nullptr ? *found : admit(std::make_unique<Card>(database, owner, options_.graph_from));
  card.used_again = std::exchange(card.used, true);
  figures_.hits += static_cast<uint64_t>(card.used_again);
  if (!std::exchange(card.handed_out, true)) handed_out_.push_back(&card);
  return card.stored.memory();
}

void CardCache::preload(const Database& database, std::span<const CardKey> owners, Workers& workers) {
  constexpr size_t kWorthThreads = 3;
  std::vector<CardKey> missing;
  for (const CardKey& owner : owners) {
    if (const Card* card = find(owner)) {
      prefetch(card, sizeof(Card));
    } else {
      missing.push_back(owner);
    }
  }
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  std::vector<std::unique_ptr<Card>> loaded(missing.size());
  std::atomic<size_t> claimed = 0;
  const auto load = [&](size_t /*worker*/) {
    // A damaged card is left out, and fails when it is asked for.
    for (size_t next = claimed++; next < missing.size(); next = claimed++)
      database.try_reading(
          [&] { loaded[next] = std::make_unique<Card>(database, missing[next], options_.graph_from); });
  };
  missing.size() < kWorthThreads ? load(0) : workers.run(load);
  for (std::unique_ptr<Card>& card : loaded) {
    if (card) admit(std::move(card));
  }
}

StoredMemory* CardCache::cached(const CardKey& owner) const {
  Card* card = find(owner);
  return card == nullptr ? nullptr : &card->stored;
}

void CardCache::save(Database& database) {
  constexpr size_t kBookkeepingBytes = 384;  // The index, and the allocator's padding.
  for (Card* card : handed_out_) {
    card->handed_out = false;
    card->stored.save(database);
    figures_.bytes -= card->counted_bytes;
    card->counted_bytes = card->stored.bytes() + kBookkeepingBytes;
    figures_.bytes += card->counted_bytes;
  }
  handed_out_.clear();
}

void CardCache::drop(const CardKey& owner) {
  const Card* card = find(owner);
  if (card == nullptr) return;
  invariant(!card->handed_out, "a card leaves the cache only once it is saved");
  figures_.bytes -= card->counted_bytes;
  std::erase(by_turn_, card);
  by_key_->erase(owner);
}

void CardCache::evict() {
  invariant(handed_out_.empty(), "eviction follows a save");
  constexpr size_t kMostSpared = 64;  // Without a bound, one eviction could visit every card.
  for (size_t spared = 0; figures_.bytes > options_.cache_bytes; by_turn_.pop_front()) {
    Card* card = by_turn_.front();
    if (std::exchange(card->used_again, false) && ++spared <= kMostSpared) {
      by_turn_.push_back(card);
      continue;
    }
    spared = 0;
    figures_.bytes -= card->counted_bytes;
    by_key_->erase(CardKey(card->key));
  }
  figures_.cards = by_turn_.size();
}

}  // namespace precedent
