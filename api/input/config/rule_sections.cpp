
#include <algorithm>

#include <fmt/format.h>

#include "api/input/config/parts.hpp"
#include "api/input/fields/names.hpp"
#include "api/input/fields/values.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/redaction.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {
namespace {

// Values are put in the spelling that charges get, so that "USA" matches "US" and 742 matches "0742".
std::vector<uint64_t> read_tags(Section& section, std::string_view key, const Column& column) {
  std::vector<std::string> values;
  section.read(key, values);
  if (section.has(key) && values.empty()) section.fail(key, "must list at least one value");
  const std::optional<size_t> field = text_field_named(column.name());
  std::vector<uint64_t> tags;
  for (const std::string& value : values) {
    Charge charge;
    try {
      if (field) set_text_field(charge, *field, value);
    } catch (const FieldError& error) {
      section.fail(key, error.cause());
    }
    const std::string text = field ? charge.*kTextFields[*field].second : standard_attribute(value);
    tags.push_back(tag_of(text));
    tags.push_back(private_tag(text));
  }
  return tags;
}

std::optional<double> read_bound(Section& section, std::string_view key) {
  double bound = 0;
  section.read(key, bound, -1e15, 1e15);
  return section.has(key) ? std::optional(bound) : std::nullopt;
}

Condition read_condition(Section& when, const std::string& key, const std::string& name) {
  Condition condition{Column(name)};
  const toml::node* given = when.node(key);
  if (given->is_boolean()) {
    condition.is = given->as_boolean()->get();
  } else if (!given->is_table()) {
    condition.one_of = read_tags(when, key, condition.column);
  } else {
    Section test = when.section(key);
    condition.none_of = read_tags(test, "not", condition.column);
    condition.at_least = read_bound(test, "at_least");
    condition.below = read_bound(test, "below");
    test.finish();
    if (test.keys().empty()) when.fail(key, "needs at_least, below or not");
  }
  if (name == "score" && (condition.is || !condition.one_of.empty() || !condition.none_of.empty())) {
    when.fail(key, "takes bounds, such as { at_least = 20 }");
  }
  return condition;
}

Rule read_rule(Section& section) {
  Rule rule;
  section.read("name", rule.name);
  const std::optional<size_t> decision = section.choice("decision", kDecisionNames);
  Section when = section.section("when");
  section.finish();
  if (rule.name.empty() || rule.name.size() > 100) section.fail("name", "is needed, in at most 100 bytes");
  if (!decision) section.fail("decision", "is needed");
  rule.decision = static_cast<Decision>(*decision);
  // Attributes have a table of their own, so that a misspelt field is an error and not a rule that never applies.
  const auto read_if_given = [&](const std::string& field) {
    if (when.node(field) != nullptr) rule.conditions.push_back(read_condition(when, field, field));
  };
  read_if_given("score");
  for (const std::string_view field : kFieldNames) {
    if (!Column::is_forbidden(field) && field != "time") read_if_given(std::string(field));
  }

  Section attributes = when.section("attributes");
  for (const std::string& key : attributes.keys()) {
    const std::string name = name_key(key);
    if (is_reserved_name(name) || name == "score") attributes.fail(key, "is not an attribute");
    rule.conditions.push_back(read_condition(attributes, key, name));
  }
  when.finish();
  if (rule.conditions.empty()) section.fail("when", "needs at least one condition");
  return rule;
}

}  // namespace

std::vector<Rule> read_rules(Section& root) {
  std::vector<Rule> rules;
  for (Section& section : root.sections("rule")) {
    if (rules.size() == Policy::kMaxRules)
      section.fail("name", fmt::format("there may be {} rules at most", Policy::kMaxRules));
    Rule rule = read_rule(section);
    if (std::ranges::find(rules, rule.name, &Rule::name) != rules.end())
      section.fail("name", "another rule has this name");
    rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace precedent
