// The part of DiskStore that erases a card.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "store/disk/audit.hpp"
#include "store/disk_store.hpp"
#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {

namespace {

// What an erasure has found of a card.
struct Traces {
  std::set<uint64_t> sequences;
  std::set<std::string> key_ranges;  // Prefixes of keys that hold its attempts, too short to tell a device or merchant.
  size_t records = 0;
  int64_t first_ms = codec::kMaxTimeMs;
  int64_t last_ms = -codec::kMaxTimeMs;

  void add_key(uint64_t id) { key_ranges.insert(keys::attempts(id).substr(0, keys::kAttemptRangeBytes)); }

  void add(uint64_t sequence, int64_t time_ms) {
    sequences.insert(sequence);
    first_ms = std::min(first_ms, floor_div(time_ms, kDayMs) * kDayMs);
    last_ms = std::max(last_ms, floor_div(time_ms, kDayMs) * kDayMs + kDayMs);
  }
};

// Deletes every key of the card that can be read. What cannot is in a damaged block, and goes when the store is
// salvaged.
void erase_keys(DiskStore& store, const CardKey& owner, bool keeps_links, Traces& traces) {
  constexpr size_t kAtOnce = 1024;
  Database& database = store.database();
  const std::string space = keys::space(owner);
  if (store.cached(owner) != nullptr) store.memory(owner).remove_if([](uint32_t /*slot*/) { return true; });
  std::vector<std::pair<std::string, std::string>> found;
  std::vector<int16_t> vector;
  for (std::string from = space;; from = found.back().first + '\0') {
    found.clear();
    const auto collect = [&](std::string_view key, std::string_view value) {
      found.emplace_back(key, value);
      return found.size() < kAtOnce;
    };
    database.scan_readable(space, collect, from);
    if (found.empty()) return;
    for (const auto& stored : found) {
      const std::string& key = stored.first;
      if (keeps_links &&
          (key == keys::part(space, keys::Part::kAlias) || key.starts_with(keys::part(space, keys::Part::kFollowed))))
        continue;
      // A cached memory keeps its own head in step, and may get a new charge within this commit.
      if (store.cached(owner) == nullptr || key != keys::part(space, keys::Part::kHead)) database.erase(key);
      database.try_reading([&] {
        if (key.starts_with(keys::part(space, keys::Part::kRecord))) {
          const Record record = codec::decode_record(stored.second, owner, keys::number_in(key));
          store.records().replace_with_tombstone(record);
          traces.add(record.sequence, record.charge.time.unix_ms);
          for (const uint64_t id : store.remove_from_keys(record, {})) traces.add_key(id);
          ++traces.records;
        } else if (key.starts_with(keys::part(space, keys::Part::kEntry))) {
          const Entry entry = codec::decode_entry(stored.second, keys::number_in(key), vector);
          traces.add(entry.sequence, entry.time_ms);
        }
      });
    }
  }
}

void audit_erasure(Database& database, const Author& author, size_t charges) {
  append_audit(database, {author.time_ms, author.name, "erase", fmt::format("{} charges", charges)});
}

void record_erasure(Database& database, const Erasure& erasure, const std::optional<Traces>& unpurged) {
  const auto& [card, now_ms, next_sequence] = erasure;
  std::string when;
  Writer(when).integer(now_ms);
  database.put(keys::of_card(keys::kErasures, card), when);
  if (!unpurged) return;
  std::string days;
  Writer(days).integer(unpurged->first_ms);
  Writer(days).integer(unpurged->last_ms);
  for (const std::string& range : unpurged->key_ranges) days += range;
  // An earlier erasure of the card may still be waiting for its own purge.
  uint64_t number = next_sequence;
  const auto key = [&] { return keys::numbered(keys::of_card(keys::kUnpurged, erasure.card), number); };
  database.try_reading([&] {
    while (database.get(key())) ++number;
  });
  database.put(key(), days);
}

}  // namespace

size_t DiskStore::erase_key(const CardKey& card, const Author& author, bool keeps_links) {
  CardKey owner = card;
  database_.try_reading([&] { owner = this->owner(card); });
  std::vector<CardKey> linked;
  database_.try_reading([&] { linked = followers_in(database_, owner); });
  linked.push_back(owner);
  Traces traces;
  // In a partition, a follower has the charges that came while its reissue was on its way.
  for (const CardKey& each : linked) {
    if (!keeps_links) database_.erase(keys::part(keys::space(each), keys::Part::kAlias));
    erase_keys(*this, each, keeps_links, traces);
  }
  // The first step has told of it, unless charges have come since.
  const bool is_whole = progress_.partition.is_whole();
  const bool is_news = is_whole || keeps_links || traces.records > 0;
  if (is_news && !is_whole)
    share(SharedErasure{owner, author.name, author.time_ms, traces.records, {std::from_range, traces.key_ranges}});
  for (const CardKey& each : linked) {
    keys_.drop(database_, card_id(each));
    traces.add_key(card_id(each));
    if (!keeps_links) lists_.erase_card(card_id(each));
  }
  for (Memory* shared : {&cohort(), &known_frauds()})
    shared->remove_if([&](uint32_t slot) { return traces.sequences.contains((*shared)[slot].sequence); });
  // A follower's old charges, from before a merge, may be in the files too, and so may entries that were removed
  // earlier.
  const bool is_in_files = !traces.sequences.empty() || linked.size() > 1 || !progress_.list_sizes.empty() ||
                           database_.health().damaged_places > 0;
  for (const auto& [list, size] : progress_.list_sizes)
    traces.key_ranges.insert(keys::list(list).substr(0, keys::kAttemptRangeBytes));
  // Recorded even for a card with nothing here, because an older backup may still have it.
  for (const CardKey& each : linked) {
    const Erasure erasure{each, author.time_ms, progress_.next_sequence};
    erasures_.add(erasure);
    record_erasure(database_, erasure, is_in_files ? std::optional(traces) : std::nullopt);
  }
  if (is_news) audit_erasure(database_, author, traces.records);
  return traces.records;
}

// What this partition had of the card's charges has just been removed.
void DiskStore::take_erasure(const SharedErasure& erasure) {
  Traces traces;
  traces.key_ranges.insert_range(erasure.ranges);
  record_erasure(database_, {erasure.card, erasure.time_ms, progress_.next_sequence},
                 erasure.charges > 0 ? std::optional(traces) : std::nullopt);
  audit_erasure(database_, {erasure.by, erasure.time_ms}, erasure.charges);
}

size_t DiskStore::erase_charges(const CardKey& owner, const Author& author) {
  stage_cards();
  return erase_key(owner, author, true);
}

size_t DiskStore::erase(const CardKeys& card, const Author& author) {
  stage_cards();
  size_t erased = 0;
  for (const CardKey& key : card.possible) {
    if (key != card.standard && holds_card(database_, key)) erased += erase_key(key, author);
  }
  return erased + erase_key(card.standard, author);
}

bool DiskStore::drop_if_erased(const WebhookCharge& waiting) {
  const Charge& charge = waiting.charge;
  // A retry may arrive after the erasure, and is known by its id.
  if (waiting.erased_id.empty() && !was_erased_since(database_, charge.card, waiting.arrived_ms) &&
      !records_.find(charge.id).erased)
    return false;
  if (const std::string id_key = waiting.tombstone_key(records_); !database_.get(id_key)) {
    records_.add_tombstone(id_key, {charge.time.unix_ms, progress_.take_sequence()},
                           {0, RecordTable::request_of(charge), !waiting.approved.value_or(false)});
  }

  unknown_id_.reset();
  return true;
}

}  // namespace precedent
