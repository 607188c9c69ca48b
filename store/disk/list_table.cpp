#include "store/disk/list_table.hpp"

#include <algorithm>
#include <map>

#include "store/disk/sweeper.hpp"
#include "store/format/keys.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {

std::string encode_list_entry(const ListEntry& entry) {
  std::string bytes;
  Writer out(bytes);
  out.integer(entry.expires_ms);
  out.integer(entry.added_ms);
  out.texts(entry.values);
  out.text(entry.by);
  out.text(entry.note);
  return bytes;
}

ListEntry decode_list_entry(std::string_view bytes) {
  Reader in(bytes);
  ListEntry entry{in.integer(codec::kMaxTimeMs), in.integer(codec::kMaxTimeMs), in.texts(), std::string(in.text()),
                  std::string(in.text())};
  in.expect_end();
  return entry;
}

std::optional<ListEntry> find_list_entry(const Database& database, uint64_t list, Grouping::Group group) {
  const std::optional<std::string> bytes = database.get(keys::list(list, group));
  return bytes ? std::optional(decode_list_entry(*bytes)) : std::nullopt;
}

void each_list_entry(const Database& database, uint64_t list, Grouping::Group from,
                     FunctionRef<bool(Grouping::Group, ListEntry)> visit) {
  const auto step = [&](std::string_view key, std::string_view value) {
    return visit(keys::list_entry_in(key).second, decode_list_entry(value));
  };
  database.scan(keys::list(list), step, keys::list(list, from));
}

std::optional<int64_t> ListTable::listed_until(uint64_t list, Grouping::Group group) const {
  std::optional<int64_t> until_ms;
  database_.try_reading([&] {
    if (const std::optional<std::string> bytes = database_.get(keys::list(list, group)))
      until_ms = Reader(*bytes).integer();
  });
  return until_ms;
}

void ListTable::sweep(uint64_t list, size_t most, int64_t now_ms) {
  uint64_t& size = progress_.list_sizes[list];
  size -= std::min<uint64_t>(size, sweep_expired(database_, keys::list(list), most, now_ms));
}

std::optional<size_t> ListTable::change(uint64_t list, std::span<const ListChange> changes) {
  constexpr int64_t kKeptForLateChargesMs = 30 * kDayMs;
  constexpr size_t kMostSweptForRoom = 100'000;
  uint64_t& size = progress_.list_sizes[list];
  const bool adds = std::ranges::any_of(changes, [](const ListChange& change) { return change.entry.has_value(); });
  if (adds && size + changes.size() > kMaxListEntries) {
    sweep(list, kMostSweptForRoom, progress_.newest_ms);
  } else {
    sweep(list, 2 * changes.size(), progress_.newest_ms - kKeptForLateChargesMs);
  }

  std::map<Grouping::Group, const ListChange*> last;
  for (const ListChange& change : changes) last[change.group] = &change;
  size_t added = 0;
  size_t removed = 0;
  for (const auto& [group, change] : last) {
    if (listed_until(list, group).has_value() != change->entry.has_value()) ++(change->entry ? added : removed);
  }
  if (size + added > kMaxListEntries + removed) return std::nullopt;
  for (const auto& [group, change] : last) {
    const std::optional<ListEntry>& entry = change->entry;
    entry ? database_.put(keys::list(list, group), encode_list_entry(*entry))
          : database_.erase(keys::list(list, group));
  }
  size = size + added - std::min(removed, size + added);
  return added + removed;
}

void ListTable::erase_card(uint64_t card) {
  for (auto& [list, size] : progress_.list_sizes) {
    size -= std::min<uint64_t>(size, sweep_expired(database_, keys::list(list, card), SIZE_MAX, kDistantFutureMs));
    database_.erase(keys::sweep(keys::list(list)));  // It may have stopped at this card.
  }
}

}  // namespace precedent
