#include "store/disk_store.hpp"

#include <algorithm>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/recall/eviction.hpp"
#include "store/care/erasure.hpp"
#include "store/care/salvage.hpp"
#include "store/format/bytes.hpp"
#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {
namespace {

// The marker names the database only once that exists, so a missing one is never mistaken for a new one.
std::filesystem::path ready_database(StoreFolder& folder, const DatabaseOptions& options) {
  if (folder.marker().data.empty()) {
    Marker marker = folder.marker();
    marker.data = "data-1";
    std::filesystem::remove_all(folder.path() / marker.data);
    { const Database created(folder.path() / marker.data, Database::Mode::kCreate, options); }
    folder.set_marker(marker);
  }
  upgrade(folder);
  // If that has to wait for the hashing key, the marker must still change before anything new is written.
  if (folder.marker().format < kStoreFormat) {
    Marker marker = folder.marker();
    marker.format = kStoreFormat;
    folder.set_marker(marker);
  }
  folder.remove_other_data();
  return folder.path() / folder.marker().data;
}

std::string alias_key(const CardKey& card) { return keys::part(keys::space(card), keys::Part::kAlias); }

std::string followers_key(const CardKey& card) { return keys::part(keys::space(card), keys::Part::kFollowed); }

// Damage is reported where it is met, whoever deals with it.
template <class Read>
decltype(auto) reporting(const Database& database, Read read) {
  try {
    return read();
  } catch (const DamageError& error) {
    database.note_damage(error.what());
    throw;
  }
}

}  // namespace

DiskStore::DiskStore(StoreFolder& folder, const StoreOptions& options, const DatabaseOptions& database)
    : database_(ready_database(folder, database), Database::Mode::kWrite, database),
      ledger_(database_),
      erasures_(folder.path()),
      cards_(options),
      cohort_(database_, std::string(keys::kCohort), 0),
      known_frauds_(database_, std::string(keys::kKnownFrauds), 0),
      merchants_(database_) {
  if (const std::optional<std::string> bytes = database_.get(keys::kProgress)) {
    progress_ = saved_progress_ = codec::decode_progress(*bytes);
  }
  finish_erasures(*this, ErasureJournal::read(folder.path()));
}

CardKey owner_in(const Database& database, const CardKey& card) {
  const std::optional<std::string> alias = database.get(alias_key(card));
  return alias ? Reader(*alias).fixed<CardKey>() : card;
}

std::vector<CardKey> followers_in(const Database& database, const CardKey& owner) {
  return codec::decode_cards(database.get(followers_key(owner)).value_or(""));
}

bool holds_card(const Database& database, const CardKey& card) {
  bool found = false;
  const auto take_first = [&](std::string_view /*key*/, std::string_view /*value*/) { return !(found = true); };
  return !database.try_reading([&] { database.scan(keys::space(card), take_first); }) || found;
}

std::vector<CardKey> owners_in(const Database& database, std::span<const CardKey> possible) {
  std::vector<CardKey> owners;
  for (const CardKey& key : possible) {
    if (!holds_card(database, key)) continue;
    if (const CardKey owner = owner_in(database, key); std::ranges::count(owners, owner) == 0) owners.push_back(owner);
  }
  return owners;
}

CardKey held_key(const Database& database, const CardKey& standard, std::span<const CardKey> possible) {
  for (const CardKey& key : possible) {
    if (holds_card(database, key)) return key;
  }
  for (const CardKey& key : possible) {
    bool erased = false;
    database.try_reading([&] { erased = database.get(keys::of_card(keys::kErasures, key)).has_value(); });
    if (erased) return key;
  }
  return standard;
}

Memory& DiskStore::memory(const CardKey& owner) {
  return reporting(database_, [&]() -> Memory& { return cards_.get(database_, owner); });
}

bool DiskStore::change_unloaded(const CardKey& owner, uint64_t position, FunctionRef<void(Entry&)> change) {
  if (cards_.cached(owner) != nullptr) return false;
  database_.try_reading([&] {
    const std::string key = keys::part(keys::space(owner), keys::Part::kEntry, position);
    const std::optional<std::string> bytes = database_.get(key);
    if (!bytes) return;
    std::vector<int16_t> vector;
    std::string_view brief;
    Entry entry = codec::decode_entry(*bytes, position, vector, &brief);
    change(entry);
    database_.put(key, codec::encode_entry(entry, vector, brief));
  });
  return true;
}

CardKey DiskStore::owner(const CardKey& card) {  // A card with charges of its own is nobody's replacement.
  StoredMemory* known = cards_.cached(card);
  return known != nullptr && known->memory().size() > 0 ? card : owner_in(database_, card);
}

std::optional<Record> DiskStore::find(std::string_view id) {
  Ledger::Finding finding = reporting(database_, [&] { return ledger_.find(id); });
  unknown_id_.reset();
  if (!finding.record && !finding.erased) unknown_id_ = id;
  return std::move(finding.record);
}

bool DiskStore::was_erased(std::string_view id) {
  return std::exchange(unknown_id_, std::nullopt) != id && ledger_.find(id).erased;
}

void DiskStore::add(const Record& record) {
  ledger_.add(record);
  if (StoredMemory* card = cards_.cached(record.charge.card))
    card->add_brief(record.sequence, Briefs::encode(record.charge));
  tallies_.count(database_, record, 1);
}

void DiskStore::update(const Record& record) {
  if (const std::optional<Record> old = ledger_.of_card(record.charge.card, record.sequence))
    tallies_.count(database_, *old, -1);
  tallies_.count(database_, record, 1);
  ledger_.update(record);
}

bool DiskStore::take_due(int64_t time_ms, Record& record) {
  std::optional<Record> due = ledger_.take_due(time_ms);
  if (due) record = std::move(*due);
  return due.has_value();
}

void DiskStore::commit() {
  stage();
  database_.commit();
}

void DiskStore::seal() {
  stage();
  database_.seal();
}

void DiskStore::stage() {
  erasures_.save();
  cards_.save(database_);
  cohort_.save(database_);
  known_frauds_.save(database_);
  tallies_.save(database_);
  merchants_.save(database_);
  if (progress_ != saved_progress_) database_.put(keys::kProgress, codec::encode_progress(progress_));
  saved_progress_ = progress_;
  cards_.evict();
}

void DiskStore::expire(int64_t horizon_ms, size_t limit) {
  tallies_.expire(database_, horizon_ms);
  ledger_.expire(horizon_ms, limit, [&](const Record& record) {
    database_.try_reading([&] { drop_before(memory(record.charge.card), horizon_ms); });
    const uint64_t tag = tag_of(record.charge.merchant_or_name());
    if (tag == 0) return;
    const std::span<const Merchant::Period> periods = merchant(tag).periods();
    if (!periods.empty() && periods.back().number * Merchant::kPeriodMs < horizon_ms) merchants_.drop(tag);
  });
}

bool DiskStore::reissue(const CardKey& card, const CardKey& replacement) {
  const CardKey heir = owner(card);
  if (owner(replacement) == heir) return true;
  if (owner(replacement) != replacement || memory(replacement).size() > 0) return false;
  // Cards that already lead to the replacement would be left behind.
  if (database_.get(followers_key(replacement))) return false;
  link(replacement, heir);
  return true;
}

void DiskStore::link(const CardKey& follower, const CardKey& owner) {
  database_.put(followers_key(owner), keys::of_card(database_.get(followers_key(owner)).value_or(""), follower));
  database_.put(alias_key(follower), keys::of_card("", owner));
}

void DiskStore::merge(std::span<const CardKey> possible) {
  const std::vector<CardKey> owners = owners_in(database_, possible);
  if (owners.size() < 2) return;
  cards_.save(database_);
  for (const CardKey& owner : owners) {
    // All is read before anything is changed.
    database_.scan(keys::space(owner), [](std::string_view /*key*/, std::string_view /*value*/) { return true; });
    cards_.drop(owner);
  }
  for (const CardKey& other : std::span(owners).subspan(1)) {
    move_charges(other, owners.front());
    for (const CardKey& follower : followers_in(database_, other)) link(follower, owners.front());
    database_.erase(followers_key(other));
    link(other, owners.front());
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
  std::string no_graph;
  Writer(no_graph).count(0);
  for (const auto& [key, value] : found) {
    if (key == followers_key(from)) continue;
    database_.erase(key);
    if (key.starts_with(keys::part(space, Part::kRecord))) {
      ledger_.add(codec::decode_record(value, to, keys::number_in(key)));
    } else if (key.starts_with(keys::part(space, Part::kEntry))) {
      database_.put(keys::part(keys::space(to), Part::kEntry, keys::number_in(key)), value);
    } else if (key == keys::part(space, Part::kHead)) {
      database_.put(keys::part(keys::space(to), Part::kHead), no_graph);
      database_.erase(keys::part(keys::space(to), Part::kGraph));
    }
  }
}

}  // namespace precedent
