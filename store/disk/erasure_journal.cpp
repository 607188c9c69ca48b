#include "store/disk/erasure_journal.hpp"

#include <algorithm>

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {
namespace {

constexpr std::string_view kErasuresFile = "erasures";

}  // namespace

bool was_erased_since(const Database& database, const CardKey& card, int64_t time_ms) {
  const std::optional<std::string> when = database.get(keys::of_card(keys::kErasures, card));
  return when && Reader(*when).integer() >= time_ms;
}

std::vector<Erasure> unfinished_erasures(const std::filesystem::path& store, const Database& database) {
  // A replica's log repeats them, each in its place.
  if (database.get(keys::kReplica)) return {};
  std::vector<Erasure> erasures = ErasureJournal::read(store);
  const std::optional<std::string> progress = database.get(keys::kProgress);
  const uint64_t next_sequence = progress ? codec::decode_progress(*progress).next_sequence : 0;
  std::erase_if(erasures, [&](const Erasure& erasure) {
    // Commits are in order, so a database that has learned a charge since has had the erasure.
    bool is_done = true;
    if (erasure.next_sequence >= next_sequence)
      database.try_reading([&] { is_done = was_erased_since(database, erasure.card, erasure.time_ms); });
    return is_done;
  });
  return erasures;
}

std::vector<Erasure> all_erasures(const std::filesystem::path& store, const Database& database) {
  std::vector<Erasure> erasures = ErasureJournal::read(store);
  database.scan(keys::kErasures, [&](std::string_view key, std::string_view value) {
    erasures.push_back({keys::card_in(key), Reader(value).integer()});
    return true;
  });
  // Latest first, so that a card is erased once.
  std::ranges::sort(erasures, std::greater<>(), &Erasure::time_ms);
  return erasures;
}

std::vector<std::string> unpurged_erasures(const Database& database) {
  std::vector<std::string> found;
  database.scan_readable(keys::kUnpurged, [&](std::string_view key, std::string_view /*value*/) {
    found.emplace_back(key);
    return true;
  });
  return found;
}

ErasureJournal::ErasureJournal(const std::filesystem::path& store) : journal_(store / kErasuresFile) {}

std::vector<Erasure> ErasureJournal::read(const std::filesystem::path& store) {
  std::vector<Erasure> erasures;
  for (const std::string& record : Journal::read(store / kErasuresFile)) {
    Reader in(record);
    erasures.push_back({in.fixed<CardKey>(), in.integer(), in.count()});
  }
  return erasures;
}

void ErasureJournal::add(const Erasure& erasure) {
  Writer out(unsaved_.emplace_back());
  out.fixed(erasure.card);
  out.integer(erasure.time_ms);
  out.count(erasure.next_sequence);
}

void ErasureJournal::save() {
  if (unsaved_.empty()) return;
  journal_.append(unsaved_);
  unsaved_.clear();
}

}  // namespace precedent
