#include "store/format/keys.hpp"

#include <algorithm>
#include <cstring>

#include "engine/base/hash.hpp"
#include "store/format/bytes.hpp"

namespace precedent::keys {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

// A prefix and the bytes of some values, in one allocation.
template <class... Values>
std::string key_of(std::string_view prefix, const Values&... values) {
  std::string key(prefix.size() + (sizeof values + ...), '\0');
  char* end = std::ranges::copy(prefix, key.data()).out;
  ((std::memcpy(end, &values, sizeof values), end += sizeof values), ...);
  return key;
}

uint64_t big_endian(uint64_t number) { return __builtin_bswap64(number); }

}  // namespace

std::string of_card(std::string_view prefix, const CardKey& card) { return key_of(prefix, card); }

std::string space(const CardKey& card) { return of_card(kCards, card); }

std::string attempts(uint64_t id) { return key_of(kAttempts, id); }

std::string part(std::string_view space, Part part) { return key_of(space, part); }

std::string part(std::string_view space, Part part, uint64_t number) { return key_of(space, part, big_endian(number)); }

std::string record(const CardKey& card, uint64_t sequence) {
  return key_of(kCards, card, Part::kRecord, big_endian(sequence));
}

std::string numbered(std::string_view prefix, uint64_t number) { return key_of(prefix, big_endian(number)); }

// Hashed, so that an erased charge's id lies only in its card's own range of keys.
std::string id(std::string_view id) { return key_of(kIds, Name::of(id).hash); }
std::string clearing(const Name& name) { return key_of(kClearings, name.hash); }
std::string waiting(const Name& name) { return key_of(kWaiting, name.is_clearing, name.hash); }
std::string elsewhere(const Name& name) { return key_of(kNamesElsewhere, name.is_clearing, name.hash); }

Name name_in(std::string_view key) { return {Reader(key.substr(kIds.size())).fixed<decltype(Name::hash)>()}; }

std::string list(uint64_t id) { return key_of(kLists, id); }
std::string list(uint64_t id, uint64_t card) { return key_of(kLists, id, card); }
std::string list(uint64_t id, Grouping::Group group) { return key_of(kLists, id, group.card, group.values); }

std::pair<uint64_t, Grouping::Group> list_entry_in(std::string_view key) {
  Reader in(key.substr(kLists.size()));
  return {in.fixed<uint64_t>(), {in.fixed<uint64_t>(), in.fixed<uint64_t>()}};
}

std::string stamped(std::string_view prefix, Stamp stamp) {
  return key_of(prefix, big_endian(static_cast<uint64_t>(stamp.time_ms) ^ kSignBit), big_endian(stamp.sequence));
}

uint64_t number_in(std::string_view key) {
  return big_endian(Reader(key.substr(key.size() - std::min(key.size(), sizeof(uint64_t)))).fixed<uint64_t>());
}

Stamp stamp_in(std::string_view key) {
  const uint64_t sequence = number_in(key);
  key.remove_suffix(sizeof sequence);
  return {static_cast<int64_t>(number_in(key) ^ kSignBit), sequence};
}

CardKey card_in(std::string_view key) {
  Reader in(key);
  in.raw(1);
  return in.fixed<CardKey>();
}

std::string after(std::string_view prefix) {
  std::string key(prefix);
  while (!key.empty() && key.back() == '\xff') key.pop_back();
  if (!key.empty()) key.back() = static_cast<char>(static_cast<uint8_t>(key.back()) + 1);
  return key;
}

}  // namespace precedent::keys
