#include "store/care/erasure.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string_view>

#include "store/disk/audit.hpp"
#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {
namespace {

// What an erasure has found of a card.
struct Traces {
  std::set<uint64_t> sequences;
  size_t records = 0;
  int64_t first_ms = codec::kMaxTimeMs;
  int64_t last_ms = -codec::kMaxTimeMs;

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
          store.ledger().entomb(record);
          traces.add(record.sequence, record.charge.time.unix_ms);
          ++traces.records;
        } else if (key.starts_with(keys::part(space, keys::Part::kEntry))) {
          const Entry entry = codec::decode_entry(stored.second, keys::number_in(key), vector);
          traces.add(entry.sequence, entry.time_ms);
        }
      });
    }
  }
}

void record_erasure(DiskStore& store, const CardKey& card, int64_t now_ms, const std::optional<Traces>& unpurged) {
  const uint64_t next_sequence = store.progress().next_sequence;
  store.erasures().add({card, now_ms, next_sequence});
  std::string when;
  Writer(when).integer(now_ms);
  store.database().put(keys::of_card(keys::kErasures, card), when);
  if (!unpurged) return;
  std::string days;
  Writer(days).integer(unpurged->first_ms);
  Writer(days).integer(unpurged->last_ms);
  store.database().put(keys::numbered(keys::of_card(keys::kUnpurged, card), next_sequence), days);
}

}  // namespace

size_t erase_card(DiskStore& store, const CardKey& card, int64_t now_ms, const std::string& by) {
  Database& database = store.database();
  CardKey owner = card;
  database.try_reading([&] { owner = store.owner(card); });
  std::vector<CardKey> linked;
  database.try_reading([&] { linked = followers_in(database, owner); });
  for (const CardKey& follower : linked) database.erase(keys::part(keys::space(follower), keys::Part::kAlias));
  if (store.cached(owner) != nullptr) store.memory(owner).remove_if([](uint32_t /*slot*/) { return true; });
  const Traces traces = erase_keys(store, owner);
  for (Memory* shared : {&store.cohort(), &store.known_frauds()})
    shared->remove_if([&](uint32_t slot) { return traces.sequences.contains((*shared)[slot].sequence); });
  // Recorded even for a card with nothing here, because an older backup may still have it. A follower's old charges,
  // from before a merge, may be in the files too.
  const bool is_in_files = !traces.sequences.empty() || database.health().damaged_places > 0;
  linked.push_back(owner);
  for (const CardKey& each : linked)
    record_erasure(store, each, now_ms, is_in_files ? std::optional(traces) : std::nullopt);

  append_audit(database, {now_ms, by, "erase", fmt::format("{} charges", traces.records)});
  return traces.records;
}

size_t erase_card(DiskStore& store, const CardKey& standard, std::span<const CardKey> possible, int64_t now_ms,
                  const std::string& by) {
  size_t erased = 0;
  for (const CardKey& key : possible) {
    if (key != standard && holds_card(store.database(), key)) erased += erase_card(store, key, now_ms, by);
  }
  return erased + erase_card(store, standard, now_ms, by);
}

size_t repeat_erasures(DiskStore& store, const Database& later) {
  size_t cards = 0;
  later.scan(keys::kErasures, [&](std::string_view key, std::string_view value) {
    const int64_t erased_ms = Reader(value).integer();
    if (was_erased_since(store.database(), keys::card_in(key), erased_ms)) return true;
    erase_card(store, keys::card_in(key), erased_ms, "restore");
    store.commit();
    ++cards;
    return true;
  });
  return cards;
}

void finish_erasures(DiskStore& store, std::span<const Erasure> journal) {
  Database& database = store.database();
  for (const Erasure& erasure : journal) {
    // Commits are in order, so a database that has learned a charge since has had the erasure.
    bool is_done = true;
    if (erasure.next_sequence >= store.progress().next_sequence)
      database.try_reading([&] { is_done = was_erased_since(database, erasure.card, erasure.time_ms); });
    if (is_done) continue;
    erase_card(store, erasure.card, erasure.time_ms, "recovery");
    store.commit();
  }
}

std::vector<std::string> unpurged_erasures(const Database& database) {
  std::vector<std::string> found;
  database.scan_readable(keys::kUnpurged, [&](std::string_view key, std::string_view /*value*/) {
    found.emplace_back(key);
    return true;
  });
  return found;
}

bool purge_files(Database& database, std::span<const std::string> unpurged) {
  if (unpurged.empty()) return true;
  std::set<std::string, std::less<>> cards;
  std::vector<Database::KeyRange> ranges{{std::string(keys::kShared), keys::after(keys::kShared)}};
  for (const std::string& key : unpurged) {
    const std::string space = keys::space(keys::card_in(key));
    cards.insert(keys::of_card("", keys::card_in(key)));
    ranges.push_back({space, keys::after(space)});
    // Before format 3, an erasure did not say when the card was used.
    const std::string days = database.get(key).value_or("");
    Reader in(days);
    const int64_t first_ms = days.empty() ? kDistantPastMs : in.integer();
    const int64_t last_ms = days.empty() ? kDistantFutureMs : in.integer();
    ranges.push_back({keys::stamped(keys::kTimeline, {first_ms, 0}), keys::stamped(keys::kTimeline, {last_ms, 0})});
  }
  return database.purge(ranges, [&](std::string_view key, std::string_view value) {
    if (keys::is_of_one_card(key)) return cards.contains(key.substr(keys::kCards.size(), sizeof(CardKey)));
    return key.starts_with(keys::kShared) || (key.starts_with(keys::kTimeline) && cards.contains(value));
  });
}

void purge_erasures(DiskStore& store) {
  const std::vector<std::string> unpurged = unpurged_erasures(store.database());
  purge_files(store.database(), unpurged);
  for (const std::string& key : unpurged) store.database().erase(key);
  store.commit();
}

}  // namespace precedent
