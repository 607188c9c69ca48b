#include "store/disk_store.hpp"

#include <algorithm>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/recall/eviction.hpp"
#include "store/disk/audit.hpp"
#include "store/disk/replica_state.hpp"
#include "store/disk/traces.hpp"
#include "store/format/memory_codec.hpp"
#include "store/rebuild/upgrade.hpp"

namespace precedent {
namespace {

// The marker names the database only once that exists, so a missing one is never mistaken for a new one.
std::filesystem::path ready_database(StoreFolder& folder, const StoreOptions& store, const DatabaseOptions& options) {
  if (folder.marker().data.empty()) {
    Marker marker = folder.marker();
    marker.data = "data-1";
    std::filesystem::remove_all(folder.path() / marker.data);
    {
      const Database created(folder.path() / marker.data, Database::Mode::kCreate, options);
    }
    folder.set_marker(marker);
  }
  upgrade(folder, store.hashed);
  // Even if the upgrade has to wait for the hashing key, the marker's format must change before anything new is
  // written.
  if (folder.marker().format < kStoreFormat) {
    Marker marker = folder.marker();
    marker.format = kStoreFormat;
    folder.set_marker(marker);
  }
  folder.remove_other_data();
  return folder.path() / folder.marker().data;
}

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
    : database_(ready_database(folder, options, database), Database::Mode::kWrite, database),
      records_(database_),
      erasures_(folder.path()),
      cards_(options),
      cohort_(database_, std::string(keys::kCohort), 0),
      known_frauds_(database_, std::string(keys::kKnownFrauds), 0),
      merchants_(database_),
      keys_(options.cache_bytes / 2, options.room_for_busy_keys()) {
  if (!options.may_be_replica) refuse_replica(database_, folder.path());
  if (const std::optional<std::string> bytes = database_.get(keys::kProgress)) {
    progress_ = saved_progress_ = codec::decode_progress(*bytes);
  }
  for (const Erasure& erasure : unfinished_erasures(folder.path(), database_)) {
    // The card's next charge must not get a sequence that the journal counts as erased.
    progress_.next_sequence = std::max(progress_.next_sequence, erasure.next_sequence);
    erase_key(erasure.card, {"recovery", erasure.time_ms});
  }
  if (database_.staged_bytes() > 0) DiskStore::commit();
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
    std::string_view summary;
    Entry entry = codec::decode_entry(*bytes, position, vector, &summary);
    change(entry);
    database_.put(key, codec::encode_entry(entry, vector, summary));
  });
  return true;
}

CardKey DiskStore::owner(const CardKey& card) {  // A card with charges of its own is nobody's replacement.
  StoredMemory* known = cards_.cached(card);
  return known != nullptr && known->memory().size() > 0 ? card : owner_in(database_, card);
}

std::optional<Record> DiskStore::find(std::string_view id) {
  RecordTable::Finding finding = reporting(database_, [&] { return records_.find(id); });
  unknown_id_.reset();
  if (!finding.record && !finding.erased) unknown_id_ = id;
  return std::move(finding.record);
}

bool DiskStore::was_erased(std::string_view id) {
  return std::exchange(unknown_id_, std::nullopt) != id && records_.find(id).erased;
}

void DiskStore::add(const Record& record) {
  records_.add(record);
  if (StoredMemory* card = cards_.cached(record.charge.card))
    card->add_summary(record.sequence, SummaryList::encode(record.charge));
  histograms_.count(database_, record, 1);
}

void DiskStore::update(const Record& record) {
  if (const std::optional<Record> old = records_.of_card(record.charge.card, record.sequence))
    histograms_.count(database_, *old, -1);
  histograms_.count(database_, record, 1);
  records_.update(record);
}

bool DiskStore::take_due(int64_t time_ms, Record& record) {
  std::optional<Record> due = records_.take_due(time_ms);
  if (due) record = std::move(*due);
  return due.has_value();
}

void DiskStore::commit() {
  if (!commits_) return;
  stage();
  database_.commit();
}

void DiskStore::seal() {
  stage();
  database_.seal();
}

void DiskStore::stage() {
  erasures_.save();
  outbox_.save();
  cards_.save(database_);
  cohort_.save(database_);
  known_frauds_.save(database_);
  histograms_.save(database_);
  merchants_.save(database_);
  keys_.save(database_);
  if (progress_ != saved_progress_) database_.put(keys::kProgress, codec::encode_progress(progress_));
  saved_progress_ = progress_;
  cards_.evict();
}

void DiskStore::expire(int64_t horizon_ms, size_t limit) {
  histograms_.expire(database_, horizon_ms);
  records_.expire(horizon_ms, limit, [&](const Name& id, const std::optional<Record>& record) {
    if (!record) return progress_.partition.is_whole() ? void() : share(SharedRemoval{.names = {id}});
    const Charge& charge = record->charge;
    const uint64_t tag = tag_of(charge.merchant_or_name());
    database_.try_reading([&] { drop_before(memory(charge.card), horizon_ms); });
    remove_from_keys(*record, {.names = {id}, .merchant = tag, .horizon_ms = horizon_ms});
    keys_.remove(database_, card_id(charge.card), RecordTable::stamp_of(*record));
    drop_if_idle(tag, horizon_ms);
  });
  if (records_.may_expire(horizon_ms)) return;
  std::erase_if(progress_.counters, [&](const CounterState& counter) {
    return counter.phase == CounterState::Phase::kRetired && counter.until_ms < horizon_ms;
  });
}

void DiskStore::drop_if_idle(uint64_t merchant_tag, int64_t horizon_ms) {
  if (merchant_tag == 0) return;
  const std::span<const Merchant::Period> periods = merchant(merchant_tag).periods();
  if (!periods.empty() && periods.back().number * Merchant::kPeriodMs < horizon_ms) merchants_.drop(merchant_tag);
}

std::vector<uint64_t> DiskStore::remove_from_keys(const Record& record, SharedRemoval removal) {
  removal.charge = RecordTable::stamp_of(record);
  std::vector<uint64_t> ids;
  for (const auto& [id, is_shared] : memories_of(record.charge, progress_)) {
    keys_.remove(database_, id, removal.charge);
    ids.push_back(id);
    if (is_shared) removal.memories.push_back(id);
  }
  if (progress_.partition.is_whole()) return ids;
  removal.names.append_range(clearings_of(record));
  removal.was_fraud = was_ever_fraud(record);
  share(std::move(removal));
  return ids;
}

void DiskStore::refill_keys(int64_t from_ms, FunctionRef<void(std::span<Record>)> learn) {
  constexpr size_t kAtOnce = 4096;
  for (commit(); keys_.clear_some(database_);) commit();
  std::vector<Record> records;
  for (std::optional<Stamp> next = Stamp{from_ms, 0}; next; commit()) {
    records.clear();
    next = records_.read_some(*next, kAtOnce, records);
    learn(records);
  }
}

void DiskStore::audit(const std::string& action, const std::string& detail, const Author& author) {
  append_audit(database_, {author.time_ms, author.name, action, detail});
}

void DiskStore::check_writable() {
  database_.put(keys::kProgress, codec::encode_progress(progress_));
  commit();
}

}  // namespace precedent
