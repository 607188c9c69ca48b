// The part of DiskStore that makes two cards one.

#include "engine/base/errors.hpp"
#include "engine/rules/counter.hpp"
#include "store/disk/audit.hpp"
#include "store/disk_store.hpp"
#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {

bool DiskStore::reissue(const CardKeys& card, const CardKeys& replacement, const Author& author) {
  stage_cards();
  try {
    merge(card.possible);
    merge(replacement.possible);
    const CardKey old = owner(held_key(database_, card.standard, card.possible));
    const CardKey fresh = held_key(database_, replacement.standard, replacement.possible);
    if (owner(fresh) != old) {
      // Cards that already follow the replacement would be left behind.
      if (owner(fresh) != fresh || (progress_.partition.is_whole() && memory(fresh).size() > 0) ||
          !followers_in(database_, fresh).empty())
        return false;
      link_card(database_, fresh, old);
    }
  } catch (const DamageError& error) {
    database_.note_damage(error.what());
    throw;
  }
  append_audit(database_, {author.time_ms, author.name, "reissue", ""});
  return true;
}

void DiskStore::merge(std::span<const CardKey> possible) {
  const std::vector<CardKey> owners = owners_in(database_, possible);
  if (owners.size() < 2) return;
  stage_cards();
  for (const CardKey& owner : owners) {
    // All is read before anything is changed.
    database_.scan(keys::space(owner), [](std::string_view /*key*/, std::string_view /*value*/) { return true; });
    cards_.drop(owner);
  }
  for (const CardKey& other : std::span(owners).subspan(1)) {
    move_charges(other, owners.front());
    key_memory(card_id(owners.front())).merge(key_memory(card_id(other)), KeyMemory::kKeptOnCard);
    keys_.drop(database_, card_id(other));
    for (const CardKey& follower : followers_in(database_, other)) link_card(database_, follower, owners.front());
    database_.erase(keys::part(keys::space(other), keys::Part::kFollowed));
    link_card(database_, other, owners.front());
  }
}

void DiskStore::move_counted(const Record& record, const CardKey& from) {
  Charge before = record.charge;
  before.card = from;
  Attempt row;
  for (const CounterState& counter : progress_.counters) {
    const std::optional<uint64_t> old = counter.memory_of(before);
    const std::optional<uint64_t> fresh = counter.memory_of(record.charge);
    if (!old || !fresh || old == fresh) continue;
    KeyMemory& memory = key_memory(*old);
    const std::optional<size_t> place = memory.find(RecordTable::stamp_of(record));
    if (!place) continue;
    memory.read(*place, row);
    memory.remove(RecordTable::stamp_of(record));
    key_memory(*fresh).add(row, Counter::kExactCharges);
  }
}

// Records and entries are numbered by the store's one sequence, so they fall into place among the other card's.
void DiskStore::move_charges(const CardKey& from, const CardKey& to) {
  using keys::Part;
  const std::string space = keys::space(from);
  std::vector<std::pair<std::string, std::string>> found;
  database_.scan(space, [&](std::string_view key, std::string_view value) {
    found.emplace_back(key, value);
    return true;
  });
  const std::string no_graph = codec::encode_head(0);
  for (const auto& [key, value] : found) {
    if (key == keys::part(space, Part::kFollowed)) continue;
    database_.erase(key);
    if (key.starts_with(keys::part(space, Part::kRecord))) {
      const Record record = codec::decode_record(value, to, keys::number_in(key));
      records_.add(record);
      move_counted(record, from);
    } else if (key.starts_with(keys::part(space, Part::kEntry))) {
      database_.put(keys::part(keys::space(to), Part::kEntry, keys::number_in(key)), value);
    } else if (key == keys::part(space, Part::kHead)) {
      database_.put(keys::part(keys::space(to), Part::kHead), no_graph);
      database_.erase(keys::part(keys::space(to), Part::kGraph));
    }
  }
}

}  // namespace precedent
