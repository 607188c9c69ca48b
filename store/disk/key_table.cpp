#include "store/disk/key_table.hpp"

#include <utility>

#include "engine/base/text.hpp"
#include "engine/charge/column.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

namespace {

std::string attempt_key(uint64_t id, KeyMemory::Stamp stamp) {
  return keys::stamped(keys::attempts(id), {stamp.first, stamp.second});
}

// Deletes up to `most` keys, and returns the last.
std::optional<std::string> erase_from(Database& database, std::string_view prefix, std::string_view from, size_t most) {
  std::vector<std::string> found;
  database.scan_readable(
      prefix,
      [&](std::string_view key, std::string_view /*value*/) {
        found.emplace_back(key);
        return found.size() < most;
      },
      from);
  for (const std::string& key : found) database.erase(key);
  return found.empty() ? std::nullopt : std::optional(found.back());
}

}  // namespace

KeyMemory read_key_memory(const Database& database, uint64_t id) {
  KeyMemory memory;
  Attempt attempt;
  const auto take = [&](std::string_view key, std::string_view value) {
    codec::decode_attempt(value, attempt);
    const Stamp stamp = keys::stamp_in(key);
    attempt.time_ms = stamp.time_ms;
    attempt.sequence = stamp.sequence;
    memory.append(attempt);
    return true;
  };
  if (!database.try_reading([&] { database.scan(keys::attempts(id), take); })) {
    memory = {};
    database.scan_readable(keys::attempts(id), take);
  }
  memory.link();
  return memory;
}

KeyTable::Page& KeyTable::hand_out(Page& page) {
  if (!std::exchange(page.handed_out, true)) handed_out_.push_back(&page);
  return page;
}

KeyMemory& KeyTable::get(const Database& database, uint64_t id) {
  if (const auto found = pages_.find(id); found != pages_.end()) {
    found->second->used_again = true;
    return hand_out(*found->second).memory;
  }
  auto page = std::make_unique<Page>(Page{id, read_key_memory(database, id)});
  by_turn_.push_back(page.get());
  return hand_out(*pages_.emplace(id, std::move(page)).first->second).memory;
}

void KeyTable::remove(Database& database, uint64_t id, KeyMemory::Stamp stamp) {
  if (const auto found = pages_.find(id); found != pages_.end()) return hand_out(*found->second).memory.remove(stamp);
  database.erase(attempt_key(id, stamp));
}

void KeyTable::drop(Database& database, uint64_t id) {
  if (const auto found = pages_.find(id); found != pages_.end()) found->second->memory = {};
  erase_from(database, keys::attempts(id), "", SIZE_MAX);
}

void KeyTable::save(Database& database) {
  constexpr size_t kBookkeepingBytes = 192;  // The index, and the allocator's padding.
  Attempt attempt;
  for (Page* page : handed_out_) {
    KeyMemory& memory = page->memory;
    for (const KeyMemory::Stamp& stamp : memory.changed()) {
      const std::optional<size_t> row = memory.find(stamp);
      if (row) memory.read(*row, attempt);
      row ? database.put(attempt_key(page->id, stamp), codec::encode_attempt(attempt))
          : database.erase(attempt_key(page->id, stamp));
    }
    memory.mark_saved();
    page->handed_out = false;
    bytes_ -= page->counted_bytes;
    bytes_ += page->counted_bytes = memory.bytes() + kBookkeepingBytes;
  }
  handed_out_.clear();
  evict();
}

void KeyTable::evict() {
  constexpr size_t kMostSpared = 64;  // Without a bound, one eviction could visit every key.
  for (size_t spared = 0; bytes_ > cache_bytes_; by_turn_.pop_front()) {
    Page* page = by_turn_.front();
    if (std::exchange(page->used_again, false) && ++spared <= kMostSpared) {
      by_turn_.push_back(page);
      continue;
    }
    spared = 0;
    bytes_ -= page->counted_bytes;
    pages_.erase(uint64_t{page->id});
  }
}

bool KeyTable::clear_some(Database& database) {
  constexpr size_t kAtOnce = 1 << 16;
  pages_.clear();
  by_turn_.clear();
  handed_out_.clear();
  bytes_ = 0;
  cleared_until_ = erase_from(database, keys::kAttempts, cleared_until_, kAtOnce).value_or("");
  return !cleared_until_.empty();
}

std::vector<uint64_t> key_ids_of(const Charge& charge, std::span<const std::string> columns) {
  std::vector<uint64_t> ids;
  std::string spare;
  for (const std::string& name : columns) {
    if (const uint64_t tag = tag_of(Column(name).text(charge, spare))) ids.push_back(key_id(tag_of(name), tag));
  }
  return ids;
}

}  // namespace precedent
