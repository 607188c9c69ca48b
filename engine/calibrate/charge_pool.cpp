#include "engine/calibrate/charge_pool.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "engine/base/text.hpp"
#include "engine/recall/key_memory.hpp"

namespace precedent {

namespace {

// Those whose tag is zero are left out.
template <class Tag>
std::vector<ChargePool::Group> groups_by(const std::vector<Charge>& charges, Tag tag_in) {
  std::vector<ChargePool::Group> groups;
  std::unordered_map<uint64_t, size_t> places;
  for (uint32_t i = 0; i < charges.size(); ++i) {
    const uint64_t tag = tag_in(charges[i]);
    if (tag == 0) continue;
    const auto [found, is_new] = places.try_emplace(tag, groups.size());
    (is_new ? groups.emplace_back() : groups[found->second]).push_back(i);
  }
  return groups;
}

}  // namespace

ChargePool::ChargePool(std::span<const AttributeSpec> columns, size_t block) : block_(block) {
  for (const AttributeSpec& spec : columns) columns_.push_back({spec, Column(spec.name)});
}

void ChargePool::add(const Charge& charge) {
  if (!charge.is_spending()) return;
  next_.push_back(charge);
  if (next_.size() < block_) return;
  charges_.swap(next_);
  next_.clear();
  group();
}

void ChargePool::group() {
  constexpr size_t kChangesOneIn = 50;
  all_.resize(charges_.size());
  std::iota(all_.begin(), all_.end(), 0);
  cards_ = groups_by(charges_, [](const Charge& charge) { return card_id(charge.card); });
  std::string spare;
  for (Values& values : columns_) {
    const auto tag_in = [&](const Charge& charge) { return tag_of(values.column.text(charge, spare)); };
    if (values.spec.kind != AttributeSpec::Kind::kNumber) values.groups = groups_by(charges_, tag_in);
    size_t changes = 0;
    for (const Group& card : cards_) {
      for (size_t i = 1; i < card.size(); ++i)
        changes += static_cast<size_t>(tag_in(charges_[card[i]]) != tag_in(charges_[card[i - 1]]));
    }
    values.is_the_cards = values.column.is_attribute() && !values.spec.personal &&
                          changes * kChangesOneIn < charges_.size() - cards_.size();
  }
}

void set_text(Charge& charge, const std::string& name, std::string_view text) {
  if (const std::optional<size_t> field = text_field_named(name)) {
    charge.*kTextFields[*field].second = text;
    return;
  }
  std::erase_if(charge.attributes, [&](const auto& named) { return named.first == name; });
  const std::pair<std::string, std::string> named(name, text);
  if (!text.empty()) charge.attributes.insert(std::ranges::lower_bound(charge.attributes, named), named);
}

}  // namespace precedent
