#include "store/maintenance/purge.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <string_view>

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {
namespace {

// For a row of a key's memory or of a counter's.
bool is_of_any(std::string_view bytes, const std::set<uint64_t>& cards) {
  Attempt row;
  try {
    codec::decode_attempt(bytes, row);
  } catch (const DamageError&) {
    return true;
  }
  return cards.contains(row.card) || cards.contains(wide_cell(row, kCountedCard));
}

}  // namespace

bool purge_files(Database& database, std::span<const std::string> unpurged) {
  if (unpurged.empty()) return true;
  std::set<std::string, std::less<>> cards;
  std::set<uint64_t> card_ids;
  std::vector<Database::KeyRange> ranges;
  constexpr std::array kAlwaysSuspect{keys::kFraudsElsewhere, keys::kSharedChanges, keys::kShared, keys::kSweeps,
                                      keys::kOutbox};
  ranges.reserve(kAlwaysSuspect.size() + 2 * unpurged.size());
  for (const std::string_view table : kAlwaysSuspect) ranges.push_back({std::string(table), keys::after(table)});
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
    card_ids.insert(card_id(keys::card_in(key)));
    while (!in.at_end()) {
      const std::string range(in.raw(keys::kAttemptRangeBytes));
      ranges.push_back({range, keys::after(range)});
    }
  }
  return database.purge(ranges, [&](std::string_view key, std::string_view value) {
    if (keys::is_of_one_card(key)) return cards.contains(key.substr(keys::kCards.size(), sizeof(CardKey)));
    if (key.starts_with(keys::kLists)) return card_ids.contains(keys::list_entry_in(key).second.card);
    if (key.starts_with(keys::kAttempts)) return is_of_any(value, card_ids);
    return std::ranges::count(kAlwaysSuspect, key.substr(0, 1)) > 0 ||
           (key.starts_with(keys::kTimeline) && cards.contains(value));
  });
}

void purge_erasures(DiskStore& store) {
  const std::vector<std::string> unpurged = unpurged_erasures(store.database());
  purge_files(store.database(), unpurged);
  for (const std::string& key : unpurged) store.database().erase(key);
  store.commit();
}

}  // namespace precedent
