#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "store/disk_store.hpp"

namespace precedent {

// Removes a card's charges, answers and entries in the shared indexes, with those of the cards that it replaced or was
// replaced by. Returns the number of charges. The caller commits, and the bytes stay in old files until `purge_files`.
size_t erase_card(DiskStore& store, const CardKey& card, int64_t now_ms, const std::string& by);

// The same under each of a card's possible keys that the store holds, and under its standard one.
size_t erase_card(DiskStore& store, const CardKey& standard, std::span<const CardKey> possible, int64_t now_ms,
                  const std::string& by);

// Repeats the erasures that `later` records and the store has not had. Returns the number of cards.
size_t repeat_erasures(DiskStore& store, const Database& later);

// Does those of the journal's erasures that the database has not had, because its last commits failed or were lost.
void finish_erasures(DiskStore& store, std::span<const Erasure> journal);

// The erasures whose bytes may still be in the files, as keys to delete once those have been rewritten.
std::vector<std::string> unpurged_erasures(const Database& database);
// Rewrites the files that held them. It takes a while, so a service does it on a view, in the background.
// False if it was stopped.
bool purge_files(Database& database, std::span<const std::string> unpurged);
// Both steps, for a store that is not being served.
void purge_erasures(DiskStore& store);

}  // namespace precedent
