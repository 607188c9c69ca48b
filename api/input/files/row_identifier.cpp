#include "api/input/files/row_identifier.hpp"

#include "api/input/files/export.hpp"
#include "engine/charge/redaction.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {

const RowIdentifier::Card& RowIdentifier::card_written(const std::string& text) {
  constexpr size_t kMaxCached = 1 << 18;
  if (const auto found = cards_.find(text); found != cards_.end()) return found->second;
  if (cards_.size() == kMaxCached) cards_.clear();
  Card card{{}, standard_card(text)};
  card.key = CardKey::of_exactly(card.standard, keyed_);
  if (known_ != nullptr && known_->held_key) card.key = known_->held_key(card.key, possible_keys(text, keyed_));
  return cards_[text] = std::move(card);
}

bool RowIdentifier::is_known(const std::string& id) const {
  if (known_ == nullptr) return false;
  const RecordTable::Finding finding = known_->find(id);
  return finding.record || finding.erased;
}

// A store from before format 3 made its ids from the text as it was written, and from an offset of zero for Z.
// Importing the same file again must find those charges.
std::string RowIdentifier::stem_for(RowContent& row) const {
  // An id must not depend on the hashing key.
  const auto stem_of = [&](const Charge& charge) {
    return charge.attributes.empty()
               ? generated_id_stem(charge)
               : generated_id_stem(without_attributes(without_attributes(charge, wanted_.descriptive), wanted_.hashed));
  };
  std::string stem = stem_of(row.charge);
  if (!row.as_written) return stem;
  for (const int16_t offset : {row.charge.time.offset_minutes, int16_t{0}}) {
    row.as_written->time.offset_minutes = offset;
    if (std::string old = generated_id_stem(without_attributes(*row.as_written, wanted_.descriptive));
        old != stem && is_known(old + "-1"))
      return old;
  }
  return stem;
}

std::string RowIdentifier::identify(RowContent& row, bool is_export) {
  Charge& charge = row.charge;
  const std::string masked = masked_id(charge.id, keyed_);
  const bool was_known = !masked.empty() && known_ != nullptr && known_->held_key && is_known(charge.id);
  for (FollowUp& follow_up : row.follow_ups) {
    follow_up.id = id_without_numbers(follow_up.id, keyed_);
    follow_up.is_copy = is_export;
  }
  if (row.has_charge) hash_attributes(charge, wanted_.hashed, keyed_);
  if (!row.has_charge) {
    if (!masked.empty() && !is_known(charge.id)) charge.id = masked;
  } else if (const std::optional<CardKey> exported = is_export ? exported_card(row.card) : std::nullopt) {
    charge.card = *exported;
    redact(charge, "", keyed_);
  } else {
    const Card& card = card_written(row.card);
    charge.card = card.key;
    redact(charge, card.standard, keyed_);
  }
  row.had_unmasked = was_known && charge.id == masked;
  if (charge.id.empty()) charge.id = stem_for(row);
  return masked.empty() ? charge.id : masked;
}

}  // namespace precedent
