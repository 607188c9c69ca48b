#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/recall/storage.hpp"

// What scoring reads, as bytes. Unlike an answer's figures, nothing here is rounded: reopening must be exact.
namespace precedent::codec {

// An entry's position is in its key. `summary` is carried along unread.
std::string encode_entry(const Entry& entry, Vector vector, std::string_view summary);
Entry decode_entry(std::string_view bytes, uint64_t position, std::vector<int16_t>& vector,
                   std::string_view* summary = nullptr);

// `covered` entries are in the memory's graph.
std::string encode_head(size_t covered);

// An attempt's time and sequence are in its key.
std::string encode_attempt(const Attempt& attempt);
void decode_attempt(std::string_view bytes, Attempt& attempt);

std::string encode_merchant(const Merchant& merchant);
Merchant decode_merchant(std::string_view bytes);

// What one commit did to a merchant: perhaps dropped it, and then left these periods with these counts.
struct MerchantChange {
  uint64_t tag = 0;
  bool dropped = false;
  std::vector<Merchant::Period> periods;
};
void append_merchant_change(std::string& note, uint64_t tag, bool dropped, std::span<const Merchant::Period> periods);
std::vector<MerchantChange> decode_merchant_note(std::string_view note);

// The cards that a reissue has led to one memory.
std::vector<CardKey> decode_cards(std::string_view bytes);

std::string encode_progress(const Progress& progress);
Progress decode_progress(std::string_view bytes);

}  // namespace precedent::codec
