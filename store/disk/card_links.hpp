#pragma once

#include <span>
#include <vector>

#include "engine/charge/charge.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// After a reissue or a merge, a card follows another: it uses that card's memory.

// The key under which a card's memory is kept.
CardKey owner_in(const Database& database, const CardKey& card);

// The cards that use this one's memory.
std::vector<CardKey> followers_in(const Database& database, const CardKey& owner);

// Whether the database has charges or a reissue under a key. Where it is damaged, it may have.
bool holds_card(const Database& database, const CardKey& card);

// The different memories that a card's possible keys lead to, in their order.
std::vector<CardKey> owners_in(const Database& database, std::span<const CardKey> possible);

// The first of a card's possible keys that the database holds, or else that it has erased, or else the standard one.
CardKey held_key(const Database& database, const CardKey& standard, std::span<const CardKey> possible);

void link_card(Database& database, const CardKey& follower, const CardKey& owner);

}  // namespace precedent
