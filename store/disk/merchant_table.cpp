#include "store/disk/merchant_table.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

MerchantTable::MerchantTable(const Database& database) {
  // A note holds counts, not increments, so it does no harm to a merchant that has been written whole since.
  database.scan_readable(keys::kMerchantNotes, [&](std::string_view key, std::string_view value) {
    Note& note = notes_.emplace_back(Note{keys::number_in(key)});
    for (const codec::MerchantChange& change : codec::decode_merchant_note(value)) {
      Page& changed = page(database, change.tag);
      if (change.dropped) changed.merchant = Merchant();
      for (const Merchant::Period& period : change.periods) changed.merchant.restore(period);
      count_change(note, changed);
    }
    return true;
  });
}

MerchantTable::Page& MerchantTable::page(const Database& database, uint64_t tag) {
  if (const auto found = pages_.find(tag); found != pages_.end()) return found->second;
  // A damaged merchant starts again from nothing, because every card that it serves would otherwise be refused.
  Merchant merchant;
  database.try_reading([&] {
    if (const std::optional<std::string> bytes = database.get(keys::numbered(keys::kMerchants, tag)))
      merchant = codec::decode_merchant(*bytes);
  });
  Page& added = pages_.emplace(tag, Page{tag, std::move(merchant)}).first->second;

  by_age_.push_back(&added);
  return added;
}

Merchant& MerchantTable::get(const Database& database, uint64_t tag) {
  return handed_out_.emplace_back(&page(database, tag))->merchant;
}

void MerchantTable::drop(uint64_t tag) {
  Page& gone = pages_.at(tag);
  gone.merchant = Merchant();
  gone.dropped = true;
}

void MerchantTable::count_change(Note& note, Page& changed) {
  ++note.changes;
  ++noted_changes_;
  if (std::exchange(changed.needs_full_write, true)) return;
  ++note.newly_needing_full_write;
  needing_full_write_.push_back(&changed);
}

void MerchantTable::add_note(Database& database) {
  Note note{notes_.empty() ? 0 : notes_.back().number + 1};
  std::string bytes;
  for (Page* touched : handed_out_) {
    const std::span<const Merchant::Period> periods = touched->merchant.changed_periods();
    if (periods.empty() && !touched->dropped) continue;
    codec::append_merchant_change(bytes, touched->tag, std::exchange(touched->dropped, false), periods);
    touched->merchant.mark_saved();
    count_change(note, *touched);
  }
  handed_out_.clear();
  if (note.changes == 0) return;
  database.put(keys::numbered(keys::kMerchantNotes, note.number), bytes);
  notes_.push_back(note);
}

void MerchantTable::retire_note(Database& database) {
  const Note note = notes_.front();
  notes_.pop_front();
  for (size_t left = note.newly_needing_full_write; left > 0; --left, needing_full_write_.pop_front()) {
    Page& whole = *needing_full_write_.front();
    const std::string key = keys::numbered(keys::kMerchants, whole.tag);
    whole.merchant.periods().empty() ? database.erase(key) : database.put(key, codec::encode_merchant(whole.merchant));
    whole.needs_full_write = false;
  }
  database.erase(keys::numbered(keys::kMerchantNotes, note.number));
  noted_changes_ -= note.changes;
}

// The loop ends: at most kNotedChanges merchants can need a full write, and the cache holds more than that.
void MerchantTable::evict() {
  for (; pages_.size() > kCachedMerchants; by_age_.pop_front()) {
    Page* oldest = by_age_.front();
    if (oldest->needs_full_write) {
      by_age_.push_back(oldest);
    } else {
      pages_.erase(auto(oldest->tag));
    }
  }
}

void MerchantTable::save(Database& database) {
  add_note(database);
  while (noted_changes_ > kNotedChanges) retire_note(database);
  evict();
}

}  // namespace precedent
