#pragma once

#include <map>
#include <vector>

#include "engine/breaches/ranking.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// By a mark on a suspected merchant's visits: the merchant at which that fraud fell.
using FraudMerchants = std::map<uint32_t, uint64_t>;

// Those that the store's own cards tell.
FraudMerchants find_fraud_merchants(const Database& database);

// The breaches that the labels so far show in the merchants' memories. Their charges are not yet named.
std::vector<FoundBreach> find_breaches(const Database& database, const FraudMerchants& fraud_merchants);

}  // namespace precedent
