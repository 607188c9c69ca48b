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
Traces erase_keys(DiskStore& store, const CardKey& owner) {
  constexpr size_t kAtOnce = 1024;
  Database& database = store.database();
  const std::string space = keys::space(owner);
  Traces traces;
  std::vector<std::pair<std::string, std::string>> found;
  std::vector<int16_t> vector;
  for (std::string from = space;; from = found.back().first + '\0') {
    found.clear();
    const auto collect = [&](std::string_view key, std::string_view value) {
      found.emplace_back(key, value);
      return found.size() < kAtOnce;
    };
    database.scan_readable(space, collect, from);
    if (found.empty()) return traces;
    for (const auto& stored : found) {
      const std::string& key = stored.first;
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
  database.put(keys::numbered(keys::of_card(keys::kUnpurged, card), next_sequence), days);
}

}  // namespace

size_t DiskStore::erase_key(const CardKey& card, const Author& author, const SharedErasure* elsewhere) {
  CardKey owner = card;
  database_.try_reading([&] { owner = this->owner(card); });
  std::vector<CardKey> linked;
  database_.try_reading([&] { linked = followers_in(database_, owner); });
  for (const CardKey& follower : linked) database_.erase(keys::part(keys::space(follower), keys::Part::kAlias));
  if (cached(owner) != nullptr) memory(owner).remove_if([](uint32_t /*slot*/) { return true; });
  Traces traces = erase_keys(*this, owner);
  if (elsewhere != nullptr) {
    traces.records += elsewhere->charges;
    traces.key_ranges.insert_range(elsewhere->ranges);
  } else if (!progress_.partition.is_whole()) {
    share(SharedErasure{owner, author.name, author.time_ms, traces.records, {std::from_range, traces.key_ranges}});
  }
  keys_.drop(database_, card_id(owner));
  traces.add_key(card_id(owner));
  for (const CardKey& follower : linked) traces.add_key(card_id(follower));
  for (Memory* shared : {&cohort(), &known_frauds()})
    shared->remove_if([&](uint32_t slot) { return traces.sequences.contains((*shared)[slot].sequence); });
  // Recorded even for a card with nothing here, because an older backup may still have it. A follower's old charges,
  // from before a merge, may be in the files too.
  const bool is_in_files = !traces.sequences.empty() || traces.records > 0 || !progress_.list_sizes.empty() ||
                           database_.health().damaged_places > 0;
  linked.push_back(owner);
  for (const CardKey& each : linked) lists_.erase_card(card_id(each));
  // Entries that were removed earlier may be in the files too.
  for (const auto& [list, size] : progress_.list_sizes)
    traces.key_ranges.insert(keys::list(list).substr(0, keys::kAttemptRangeBytes));
  for (const CardKey& each : linked) {
    const Erasure erasure{each, author.time_ms, progress_.next_sequence};
    erasures_.add(erasure);
    record_erasure(database_, erasure, is_in_files ? std::optional(traces) : std::nullopt);
  }

  append_audit(database_, {author.time_ms, author.name, "erase", fmt::format("{} charges", traces.records)});
  return traces.records;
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
