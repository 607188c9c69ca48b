#include "store/format/keys.hpp"

#include <algorithm>

#include "engine/base/hash.hpp"
#include "store/format/bytes.hpp"

namespace precedent::keys {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;
constexpr size_t kIdHashBytes = 12;

}  // namespace

std::string of_card(std::string_view prefix, const CardKey& card) {
  std::string key(prefix);
  Writer(key).fixed(card.bytes);
  return key;
}

std::string space(const CardKey& card) { return of_card(kCards, card); }

std::string part(std::string_view space, Part part) { return std::string(space) + static_cast<char>(part); }

std::string numbered(std::string_view prefix, uint64_t number) {
  std::string key(prefix);
  Writer(key).fixed(__builtin_bswap64(number));
  return key;
}

// Hashed, so that an erased charge's id lies only in its card's own range of keys.
std::string id(std::string_view id) {
  std::string key(kIds);
  Writer(key).raw(sha256(id).data(), kIdHashBytes);
  return key;
}

std::string stamped(std::string_view prefix, Stamp stamp) {
  return numbered(numbered(prefix, static_cast<uint64_t>(stamp.time_ms) ^ kSignBit), stamp.sequence);
}

uint64_t number_in(std::string_view key) {
  return __builtin_bswap64(Reader(key.substr(key.size() - std::min(key.size(), sizeof(uint64_t)))).fixed<uint64_t>());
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
