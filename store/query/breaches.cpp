#include "store/query/breaches.hpp"

#include "engine/base/text.hpp"
#include "store/disk/key_table.hpp"
#include "store/disk/record_table.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

std::vector<FoundBreach> find_breaches(Database& database) {
  const std::optional<std::string> progress = database.get(keys::kProgress);
  if (!progress) return {};
  const SuspectedBreaches suspects = codec::decode_progress(*progress).breaches;
  std::map<uint64_t, KeyMemory> merchants;
  for (const Breach& suspect : suspects.likeliest)
    merchants[suspect.merchant] = read_key_memory(database, key_id(tag_of("merchant"), suspect.merchant));
  std::vector<FoundBreach> breaches = rank_breaches(std::move(merchants), suspects.visits);
  const RecordTable records(database);
  for (FoundBreach& found : breaches) {
    if (const std::optional<Record> example = records.readable_at({found.example.first, found.example.second})) {
      found.merchant = example->charge.merchant;
      found.merchant_name = example->charge.merchant_name;
    }
    for (const auto& [time_ms, sequence] : found.exposed) {
      if (const std::optional<Record> record = records.readable_at({time_ms, sequence}))
        found.exposed_ids.push_back(record->charge.id);
    }
  }
  return breaches;
}

}  // namespace precedent
