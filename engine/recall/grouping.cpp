#include "engine/recall/grouping.hpp"

#include <algorithm>

#include "engine/base/random.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/placeholder.hpp"
#include "engine/charge/spelling.hpp"
#include "engine/recall/key_memory.hpp"

namespace precedent {

uint64_t Grouping::Group::id(uint64_t owner) const {
  return Random(owner ^ Random(card ^ Random(values).next()).next()).next();
}

Grouping::Grouping(std::span<const std::string> names, std::span<const std::string> keys) {
  for (const std::string& name : names) {
    has_card_ = has_card_ || name == "card";
    if (name != "card") parts_.push_back({Column(name), tag_of(name), std::ranges::count(keys, name) > 0});
  }
}

std::optional<Grouping::Group> Grouping::of(const Charge& charge, const CardKey& card) const {
  Group group{has_card_ ? card_id(card) : 0};
  std::string spare;
  for (const Part& part : parts_) {
    std::string_view value = part.column.text(charge, spare);
    if (value.empty() || (part.is_key && is_placeholder(value))) return std::nullopt;
    value = without_point_zero(value);
    group.values += Random(part.tag ^ Random(tag_of(value)).next()).next();
  }
  return group;
}

}  // namespace precedent
