#include "api/input/files/increments.hpp"

namespace precedent {

void Increments::note(const Charge& charge) {
  if (!charge.increment_of().empty()) parts_[std::string(charge.increment_of())].is_named = true;
}

void Increments::join(const Record& record) {
  const Charge& charge = record.charge;
  const auto named = parts_.find(std::string(charge.increment_of()));
  Authorisation* whole = named == parts_.end() ? nullptr : named->second.of;
  const bool is_increment = whole != nullptr && charge.can_add_to(whole->first);
  if (!is_increment && !parts_.contains(charge.id)) return;
  Part& part = parts_[charge.id];
  part.is_increment = is_increment;
  part.of = is_increment ? whole : &authorisations_.emplace_back(Authorisation{charge});
  part.of->is_fraud = part.of->is_fraud || record.final_label() == Label::kFraud;
}

void Increments::mark(Record& record) const {
  const auto found = empty() ? parts_.end() : parts_.find(record.charge.id);
  const Part part = found == parts_.end() ? Part() : found->second;
  record.has_increments = part.is_named;
  record.is_increment = part.is_increment;
  record.is_part_of_fraud = part.of != nullptr && part.of->is_fraud;
}

}  // namespace precedent
