#include "store/disk/card_links.hpp"

#include <algorithm>

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

namespace {

std::string alias_key(const CardKey& card) { return keys::part(keys::space(card), keys::Part::kAlias); }

std::string followers_key(const CardKey& card) { return keys::part(keys::space(card), keys::Part::kFollowed); }

}  // namespace

CardKey owner_in(const Database& database, const CardKey& card) {
  const std::optional<std::string> alias = database.get(alias_key(card));
  return alias ? Reader(*alias).fixed<CardKey>() : card;
}

std::vector<CardKey> followers_in(const Database& database, const CardKey& owner) {
  return codec::decode_cards(database.get(followers_key(owner)).value_or(""));
}

bool holds_card(const Database& database, const CardKey& card) {
  bool found = false;
  const auto take_first = [&](std::string_view /*key*/, std::string_view /*value*/) { return !(found = true); };
  return !database.try_reading([&] { database.scan(keys::space(card), take_first); }) || found;
}

std::vector<CardKey> owners_in(const Database& database, std::span<const CardKey> possible) {
  std::vector<CardKey> owners;
  for (const CardKey& key : possible) {
    if (!holds_card(database, key)) continue;
    if (const CardKey owner = owner_in(database, key); std::ranges::count(owners, owner) == 0) owners.push_back(owner);
  }
  return owners;
}

CardKey held_key(const Database& database, const CardKey& standard, std::span<const CardKey> possible) {
  for (const CardKey& key : possible) {
    if (holds_card(database, key)) return key;
  }
  for (const CardKey& key : possible) {
    bool erased = false;
    database.try_reading([&] { erased = database.get(keys::of_card(keys::kErasures, key)).has_value(); });
    if (erased) return key;
  }
  return standard;
}

void link_card(Database& database, const CardKey& follower, const CardKey& owner) {
  database.put(followers_key(owner), keys::of_card(database.get(followers_key(owner)).value_or(""), follower));
  database.put(alias_key(follower), keys::of_card("", owner));
}

}  // namespace precedent
