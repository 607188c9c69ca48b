#include "store/disk/stored_memory.hpp"

#include <algorithm>

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

using keys::Part;

StoredMemory::StoredMemory(const Database& database, std::string space, size_t graph_from)
    : space_(std::move(space)), index_(new HybridIndex(graph_from)), memory_(std::unique_ptr<VectorIndex>(index_)) {
  // The head is looked up first because a filter can rule out a key, but not a range.
  const std::optional<std::string> head = database.get(keys::part(space_, Part::kHead));
  if (!head) return;
  std::vector<int16_t> vector;
  database.scan(keys::part(space_, Part::kEntry), [&](std::string_view key, std::string_view value) {
    std::string_view brief;
    const Entry entry = codec::decode_entry(value, keys::number_in(key), vector, &brief);
    briefs_.add(entry.position, brief);
    memory_.add(entry, vector);
    return true;
  });
  memory_.mark_saved();
  saved_cover_ = Reader(*head).count(memory_.size());
  if (*saved_cover_ == 0) return;
  rebuilt_ = !index().restore(database.get(keys::part(space_, Part::kGraph)).value_or(""), *saved_cover_);
}

void StoredMemory::save(Database& database) {
  if (!memory_.changed()) return;
  const std::string entries = keys::part(space_, Part::kEntry);
  bool removed = false;
  for (const uint64_t position : memory_.changed_positions()) {
    if (const std::optional<uint32_t> slot = memory_.find(position)) {
      database.put(keys::numbered(entries, position),
                   codec::encode_entry(memory_[*slot], index().at(*slot), briefs_.at(position)));
    } else {
      database.erase(keys::numbered(entries, position));
      removed = true;
    }
  }
  memory_.mark_saved();

  if (removed) {
    const Briefs all = std::exchange(briefs_, {});
    for (const Entry& entry : memory_.entries()) briefs_.add(entry.position, all.at(entry.position));
  }

  if (index().wants_snapshot()) {
    database.put(keys::part(space_, Part::kGraph), index().take_snapshot());
  } else if (removed && saved_cover_.value_or(0) > 0) {
    database.erase(keys::part(space_, Part::kGraph));
  }

  const std::optional<size_t> cover = memory_.size() > 0 ? std::optional(index().covered()) : std::nullopt;
  if (cover == saved_cover_) return;
  saved_cover_ = cover;
  if (!cover) return database.erase(keys::part(space_, Part::kHead));
  std::string head;
  Writer(head).count(*cover);
  database.put(keys::part(space_, Part::kHead), head);
}

}  // namespace precedent
