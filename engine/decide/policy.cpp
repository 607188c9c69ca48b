#include "engine/decide/policy.hpp"

#include <algorithm>

#include "engine/base/text.hpp"

namespace precedent {

bool Condition::holds(const Charge& charge, double score) const {
  const auto in_range = [&](double value) { return (!at_least || value >= *at_least) && (!below || value < *below); };
  if (column.name() == "score") return in_range(score);
  std::string spare;
  const std::string_view text = column.text(charge, spare);
  if (text.empty()) return false;
  if (is && plain_boolean(text) != is) return false;
  if (at_least || below) {
    const std::optional<double> value = plain_number(text);
    if (!value || !in_range(*value)) return false;
  }
  const uint64_t tag = tag_of(text);
  return (one_of.empty() || std::ranges::find(one_of, tag) != one_of.end()) &&
         std::ranges::find(none_of, tag) == none_of.end();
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
