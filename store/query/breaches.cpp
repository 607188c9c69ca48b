#include "store/query/breaches.hpp"

#include "engine/recall/key_source.hpp"
#include "engine/signals/exposure.hpp"
#include "store/disk/key_table.hpp"
#include "store/query/progress.hpp"

namespace precedent {

namespace {

KeyMemory read_merchant(const Database& database, uint64_t tag) {
  return read_key_memory(database, KeySource("merchant").id_of(tag));
}

}  // namespace

FraudMerchants find_fraud_merchants(const Database& database) {
  FraudMerchants found;
  for (const Breach& suspect : read_progress(database).breaches.likeliest) {
    const KeyMemory merchant = read_merchant(database, suspect.merchant);
    for (size_t row = 0; row < merchant.size(); ++row) {
      const uint32_t mark = merchant.mark(row);
      if (mark == 0 || found.contains(mark)) continue;
      // The merchant is the first column of any list that has it.
      const KeyMemory card = read_key_memory(database, merchant.cards()[row]);
      if (const uint64_t tag = merchant_of_fraud(card, Attempt::kFirstColumn, mark)) found[mark] = tag;
    }
  }
  return found;
}

std::vector<FoundBreach> find_breaches(const Database& database, const FraudMerchants& fraud_merchants) {
  const SuspectedBreaches suspects = read_progress(database).breaches;
  std::map<uint64_t, KeyMemory> merchants;
  for (const Breach& suspect : suspects.likeliest)
    merchants[suspect.merchant] = read_merchant(database, suspect.merchant);
  KeyMemory other;
  return rank_breaches(merchants, suspects.visits, [&](uint64_t /*card*/, uint32_t mark) {
    const auto found = fraud_merchants.find(mark);
    other = found == fraud_merchants.end() ? KeyMemory() : read_merchant(database, found->second);
    return &other;
  });
}

}  // namespace precedent
