#include <algorithm>

#include <fmt/format.h>

#include "api/input/config/conditions.hpp"
#include "api/input/config/parts.hpp"
#include "api/input/fields/values.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/redaction.hpp"

namespace precedent {

namespace {

constexpr size_t kMaxNameBytes = 100;

// Each is read by `read`, and has a name of its own.
template <class Item, class Read>
std::vector<Item> read_named(Section& root, std::string_view what, size_t most, Read read) {
  std::vector<Item> items;
  for (Section& section : root.sections(what)) {
    if (items.size() == most) section.fail("name", fmt::format("there may be {} {}s at most", most, what));
    Item item;
    section.read("name", item.name);
    read(section, item);
    if (item.name.empty() || item.name.size() > kMaxNameBytes) section.fail("name", "is needed, in at most 100 bytes");
    if (std::ranges::count(items, item.name, &Item::name) > 0)
      section.fail("name", fmt::format("another {} has this name", what));
    items.push_back(std::move(item));
  }
  return items;
}

// It is a key in conditions, and a list's is part of a URL.
void check_plain_name(const Section& section, const std::string& name) {
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != std::string::npos)
    section.fail("name", "may have only letters, digits, _ and -");
  if (without_card_numbers(name) != name) section.fail("name", "may not hold a card number");
}

std::vector<std::string> read_names(Section& section, std::string_view key) {
  constexpr size_t kMostColumns = 8;
  std::vector<std::string> names;
  section.read(key, names);
  if (names.size() > kMostColumns) section.fail(key, fmt::format("may name {} columns at most", kMostColumns));
  for (std::string& name : names) {
    name = name_key(name);
    if (name.empty() || name == "id" || name == "time" || name == "score" ||
        (is_reserved_name(name) && !is_charge_field(name)))
      section.fail(key, "must name the card, or fields or attributes that charges can share");
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

void read_counter(Section& section, Counter& counter, Zone zone) {
  using enum Counter::Measure;
  counter.by = read_names(section, "by");
  section.read_duration("window", counter.window_ms, kSecondMs);
  counter.measure = static_cast<Counter::Measure>(section.choice("measure", Counter::kMeasureNames).value_or(0));
  const std::vector<std::string> of = read_names(section, "of");
  counter.where = read_conditions(section, "where", {zone});
  section.finish();
  check_plain_name(section, counter.name);
  if (counter.by.empty()) section.fail("by", "is needed");
  if (counter.window_ms == 0 || counter.window_ms > Counter::kLongestWindowMs)
    section.fail("window", R"(is needed, from "1s" to "90d")");
  if (of.size() != (counter.measure == kCount ? 0 : 1))
    section.fail("of", counter.measure == kCount ? R"(is only for measure = "sum" or "distinct")"
                                                 : "must name one field or attribute");
  if (!of.empty()) counter.of = of.front();
  if (counter.measure == kSum && counter.of != "amount" && is_charge_field(counter.of))
    section.fail("of", "must be amount, or an attribute that is a number");
}

void read_list(Section& section, List& list) {
  list.of = read_names(section, "of");
  section.finish();
  check_plain_name(section, list.name);
  const auto is_text = [](const std::string& name) {
    return name == "card" || !is_charge_field(name) || text_field_named(name);
  };
  if (list.of.empty() || !std::ranges::all_of(list.of, is_text))
    section.fail("of", "is needed: card, a text field, an attribute, or several");
}

void read_rule(Section& section, Rule& rule, const Scope& scope) {
  rule.name = without_card_numbers(rule.name);
  const std::optional<size_t> decision = section.choice("decision", kDecisionNames);
  rule.when = read_conditions(section, "when", scope);
  section.read("shadow", rule.shadow);
  section.read("weakens_decline", rule.weakens_decline);
  if (const std::optional<Moment> expires = read_moment(section, "expires", scope.zone))
    rule.expires_ms = read_expiry(*expires, scope.zone);
  section.finish();
  if (!decision) section.fail("decision", "is needed");
  rule.decision = static_cast<Decision>(*decision);
  if (rule.when.parts.empty()) section.fail("when", "needs at least one condition");
  if (section.has("weakens_decline") && rule.decision != Decision::kReview && rule.decision != Decision::kChallenge)
    section.fail("weakens_decline", "is only for a review or a challenge");
}

}  // namespace

void read_policy(Section& root, const Settings& settings, Zone zone, Policy& policy) {
  std::vector<uint64_t> ids;
  policy.counters = read_named<Counter>(root, "counter", kMaxCounters, [&](Section& section, Counter& counter) {
    read_counter(section, counter, zone);
    if (std::ranges::count(ids, counter.id()) > 0) section.fail("name", "an earlier counter counts exactly the same");
    ids.push_back(counter.id());
  });
  policy.lists = read_named<List>(root, "list", kMaxLists, read_list);
  const SignalList signals(settings.scored_columns());
  policy.rules = read_named<Rule>(root, "rule", Policy::kMaxRules, [&](Section& section, Rule& rule) {
    read_rule(section, rule, {zone, &policy, &signals});
  });
}

}  // namespace precedent
