#include "store/disk/card_cache.hpp"

#include "store/format/keys.hpp"

namespace precedent {

CardCache::Card::Card(const Database& database, const CardKey& owner, size_t graph_from)
    : key(owner), stored(database, keys::space(owner), graph_from) {}

Memory& CardCache::get(const Database& database, const CardKey& owner) {
  if (const auto found = by_key_.find(owner); found != by_key_.end()) {
    by_use_.splice(by_use_.begin(), by_use_, found->second);
    ++figures_.hits;
  } else {
    by_use_.emplace_front(database, owner, options_.graph_from);
    by_key_.emplace(owner, by_use_.begin());
    ++figures_.misses;
    figures_.rebuilt_graphs += static_cast<uint64_t>(by_use_.front().stored.was_rebuilt());
  }
  by_use_.front().handed_out = true;
  return by_use_.front().stored.memory();
}

Briefs* CardCache::briefs(const CardKey& owner) {
  const auto found = by_key_.find(owner);
  return found == by_key_.end() ? nullptr : &found->second->stored.briefs();
}

bool CardCache::has_past(const CardKey& card) const {
  const auto found = by_key_.find(card);
  return found != by_key_.end() && found->second->stored.memory().size() > 0;
}

void CardCache::save(Database& database) {
  constexpr size_t kBookkeepingBytes = 384;  // The list, the map, and the allocator's headers and padding.
  for (Card& card : by_use_) {
    if (!std::exchange(card.handed_out, false)) break;
    card.stored.save(database);
    figures_.bytes -= card.counted_bytes;
    card.counted_bytes = card.stored.bytes() + kBookkeepingBytes;
    figures_.bytes += card.counted_bytes;
  }
}

void CardCache::evict() {
  while (figures_.bytes > options_.cache_bytes) {
    figures_.bytes -= by_use_.back().counted_bytes;
    by_key_.erase(by_use_.back().key);
    by_use_.pop_back();
  }
  figures_.cards = by_use_.size();
}

}  // namespace precedent
