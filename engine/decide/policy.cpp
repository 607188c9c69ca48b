#include "engine/decide/policy.hpp"

#include <algorithm>

#include "engine/base/text.hpp"

namespace precedent {

bool Condition::holds(const Charge& charge, double score) const {
  const auto in_range = [&](double value) { return (!at_least || value >= *at_least) && (!below || value < *below); };
  if (column.name() == "score") return in_range(score);
  std::string spare;
  const std::string_view text = column.text(charge, spare);
  const auto& originals = charge.originals.tags;
  const auto original = std::ranges::find(originals, column.name(), &std::pair<std::string, uint64_t>::first);
  if (text.empty() && original == originals.end()) return false;
  if (is && plain_boolean(text) != is) return false;
  if (at_least || below) {
    const std::optional<double> value = plain_number(text);
    if (!value || !in_range(*value)) return false;
  }
  const uint64_t tag = tag_of(text);
  const auto is_its_value = [&](uint64_t listed) {
    return listed == tag || (original != originals.end() && listed == original->second);
  };
  return (one_of.empty() || std::ranges::any_of(one_of, is_its_value)) && std::ranges::none_of(none_of, is_its_value);
}

const Rule* Policy::match(const Charge& charge, double score) const {
  for (const Rule& rule : rules) {
    if (std::ranges::all_of(rule.conditions, [&](const Condition& test) { return test.holds(charge, score); })) {
      return &rule;
    }
  }
  return nullptr;
}

}  // namespace precedent
