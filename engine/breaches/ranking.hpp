#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/base/function_ref.hpp"
#include "engine/recall/breach.hpp"
#include "engine/recall/key_memory.hpp"

namespace precedent {

// A breach, and what identifies it to an analyst.
struct FoundBreach {
  Breach breach;
  Stamp example;               // One of the charges at its merchant.
  std::vector<Stamp> exposed;  // One charge of each card on which no fraud has followed yet.

  // For the caller to fill in from those charges.
  std::string merchant{};
  std::string merchant_name{};
  std::vector<std::string> exposed_ids{};
};

// For a card with a mark at some merchant: the memory of the merchant where that fraud fell, or null. It is valid until
// the next call.
using MerchantOfFraud = FunctionRef<const KeyMemory*(uint64_t card, uint32_t mark)>;

// The breaches that chance does not explain, likeliest first. Victims that one explains count for no other, or every
// merchant that shares its customers would be listed too. `merchants` are by tag, and lose the marks of those victims.
std::vector<FoundBreach> rank_breaches(std::map<uint64_t, KeyMemory>& merchants, const VisitsByDay& visits,
                                       MerchantOfFraud merchant_of);

}  // namespace precedent
