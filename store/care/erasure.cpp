#include "store/care/erasure.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>

#include "store/disk/audit.hpp"
#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"

namespace precedent {
namespace {

void forget_charges(Memory& memory, const std::vector<uint64_t>& descending) {
  memory.remove_if(
      [&](uint32_t slot) { return std::ranges::binary_search(descending, memory[slot].sequence, std::greater<>()); });
}

void forget_reissues(Database& database, const CardKey& owner) {
  const std::string key = keys::part(keys::space(owner), keys::Part::kFollowed);
  const std::string followers = database.get(key).value_or("");
  Reader in(followers);
  for (size_t left = followers.size() / sizeof(CardKey); left > 0; --left) {
    database.erase(keys::part(keys::space(in.fixed<CardKey>()), keys::Part::kAlias));
  }
  database.erase(key);
}

}  // namespace

size_t erase_card(DiskStore& store, const CardKey& card, int64_t now_ms, const std::string& by) {
  constexpr size_t kAtOnce = 1024;
  const CardKey owner = store.owner(card);
  std::vector<uint64_t> sequences;
  std::vector<Record> records;
  do {
    records.clear();
    const auto collect = [&](Record& record) {
      records.push_back(std::move(record));
      return records.size() < kAtOnce;
    };
    store.ledger().each_of_card(owner, collect, sequences.empty() ? UINT64_MAX : sequences.back());
    for (const Record& record : records) {
      store.ledger().entomb(record);
      sequences.push_back(record.sequence);
    }
  } while (!records.empty());
  store.memory(owner).remove_if([](uint32_t /*slot*/) { return true; });
  forget_charges(store.cohort(), sequences);
  forget_charges(store.known_frauds(), sequences);

  Database& database = store.database();
  forget_reissues(database, owner);
  // Recorded even for a card with nothing here, because an older backup may still have it.
  std::string when;
  Writer(when).integer(now_ms);
  database.put(keys::of_card(keys::kErasures, owner), when);
  database.put(keys::numbered(keys::of_card(keys::kUnpurged, owner), store.progress().next_sequence), "");
  append_audit(database, {now_ms, by, "erase", fmt::format("{} charges", sequences.size())});
  return sequences.size();
}

size_t repeat_erasures(DiskStore& store, const Database& later) {
  size_t cards = 0;
  later.scan(keys::kErasures, [&](std::string_view key, std::string_view value) {
    const int64_t erased_ms = Reader(value).integer();
    const std::optional<std::string> own = store.database().get(key);
    if (own && Reader(*own).integer() >= erased_ms) return true;
    erase_card(store, keys::card_in(key), erased_ms, "restore");
    store.commit();
    ++cards;
    return true;
  });
  return cards;
}

std::vector<std::string> unpurged_erasures(const Database& database) {
  std::vector<std::string> found;
  database.scan(keys::kUnpurged, [&](std::string_view key, std::string_view /*value*/) {
    found.emplace_back(key);
    return true;
  });
  return found;
}

void purge_files(Database& database, std::span<const std::string> unpurged) {
  constexpr size_t kMostOneByOne = 16;  // Each rewrites whole files, so for more one pass over everything is less work.
  if (unpurged.empty()) return;
  database.flush();
  if (unpurged.size() > kMostOneByOne) return database.purge("");
  for (const std::string& key : unpurged) database.purge(keys::space(keys::card_in(key)));
  database.purge(keys::kShared);
  database.purge(keys::kTimeline);
}

void purge_erasures(DiskStore& store) {
  const std::vector<std::string> unpurged = unpurged_erasures(store.database());
  purge_files(store.database(), unpurged);
  for (const std::string& key : unpurged) store.database().erase(key);
  store.commit();
}

}  // namespace precedent
