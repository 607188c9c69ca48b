#include "store/disk/stored_memory.hpp"

#include <algorithm>

#include "engine/base/errors.hpp"
#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

using keys::Part;

StoredMemory::StoredMemory(const Database& database, std::string space, size_t graph_from)
    : space_(std::move(space)), index_(new HybridIndex(graph_from)), memory_(std::unique_ptr<VectorIndex>(index_)) {
  const bool is_card = keys::is_of_one_card(space_);
  std::optional<std::string> head;
  std::string graph;
  // Entries are gathered before they are decoded, so that the memory is allocated once and at the right size.
  std::string entries;
  size_t count = 0;
  const auto gather = [&](std::string_view key, std::string_view value) {
    const auto part = static_cast<Part>(key[space_.size()]);
    if (part == Part::kGraph) graph = value;
    if (part == Part::kHead) head = value;
    if (part != Part::kEntry) return part < Part::kHead;
    if (std::vector<int16_t> unused; !is_card) codec::decode_entry(value, 0, unused);
    constexpr size_t kUsualBytes = 32 << 10;
    if (count++ == 0) entries.reserve(kUsualBytes);
    Writer out(entries);
    out.fixed(keys::number_in(key));
    out.text(value);
    return true;
  };
  bool whole = true;
  if (is_card) {
    database.scan(space_, gather, keys::part(space_, Part::kEntry));
    if (!head && count > 0) throw DamageError("the store is damaged: a memory has entries and no head");
  } else {
    whole = database.scan_readable(space_, gather, keys::part(space_, Part::kEntry));
  }
  if (count > 0) load(entries, count);
  if (!head || !whole) return;
  saved_cover_ = Reader(*head).count(memory_.size());

  if (*saved_cover_ > 0) rebuilt_ = !index().restore(graph, *saved_cover_);
}

void StoredMemory::load(std::string_view entries, size_t count) {
  constexpr size_t kRoomToGrow = 4;
  memory_.reserve(count + kRoomToGrow);
  std::vector<int16_t> vector;
  for (Reader in(entries); !in.at_end();) {
    const auto position = in.fixed<uint64_t>();
    std::string_view summary;
    const Entry entry = codec::decode_entry(in.text(), position, vector, &summary);
    if (memory_.size() == 0) {
      index().reserve(count + kRoomToGrow, vector.size());
      summaries_.reserve(count + kRoomToGrow, summary.size());
    }
    summaries_.add(position, summary);
    memory_.add(entry, vector);
    memory_.mark_saved();
  }
}

std::optional<ChargeSummary> StoredMemory::summary(uint64_t position) const {
  const std::optional<uint32_t> slot = memory_.find(position);
  const std::string_view bytes = slot ? summaries_.at(position, *slot) : "";
  return bytes.empty() ? std::nullopt : std::optional(SummaryList::decode(bytes));
}

void StoredMemory::save(Database& database) {
  if (!memory_.changed()) return;
  bool removed = false;
  for (const uint64_t position : memory_.changed_positions()) {
    if (const std::optional<uint32_t> slot = memory_.find(position)) {
      database.put(keys::part(space_, Part::kEntry, position),
                   codec::encode_entry(memory_[*slot], index().at(*slot), summaries_.at(position, *slot)));
    } else {
      database.erase(keys::part(space_, Part::kEntry, position));
      removed = true;
    }
  }
  memory_.mark_saved();

  if (removed) {
    const SummaryList all = std::exchange(summaries_, {});
    for (const Entry& entry : memory_.entries()) summaries_.add(entry.position, all.at(entry.position, 0));
  }

  const bool graph_dropped = index().take_dropped();
  if (index().wants_snapshot()) {
    database.put(keys::part(space_, Part::kGraph), index().take_snapshot());
  } else if (graph_dropped) {
    database.erase(keys::part(space_, Part::kGraph));
  }

  const std::optional<size_t> cover = memory_.size() > 0 ? std::optional(index().covered()) : std::nullopt;
  if (cover == saved_cover_) return;
  saved_cover_ = cover;
  if (!cover) return database.erase(keys::part(space_, Part::kHead));
  database.put(keys::part(space_, Part::kHead), codec::encode_head(*cover));
}

}  // namespace precedent
