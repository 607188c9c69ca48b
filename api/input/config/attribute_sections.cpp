#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "api/input/config/parts.hpp"
#include "api/input/fields/values.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {

namespace {

using Kind = AttributeSpec::Kind;

void read_options(Section& section, AttributeSpec& spec) {
  if (spec.kind == Kind::kKey) section.read("personal", spec.personal);
  if (spec.kind == Kind::kNumber) section.read("higher_is_riskier", spec.higher_is_riskier);
  if (spec.kind != Kind::kNumber) section.read("hashed", spec.hashed);
  if (spec.kind == Kind::kCategory) {
    section.read("risky", spec.risky);
    section.read("safe", spec.safe);
    section.read("card_present", spec.card_present);
    for (std::vector<std::string>* values : {&spec.risky, &spec.safe, &spec.card_present}) {
      for (std::string& value : *values) value = standard_attribute(value);
    }
  }
  section.finish();
  if (spec.hashed && is_charge_field(spec.name)) section.fail("hashed", "is only for attributes, and this is a field");
  if (spec.hashed && (!spec.risky.empty() || !spec.safe.empty() || !spec.card_present.empty()))
    section.fail("hashed", "cannot go with lists of values");
}

}  // namespace

void read_attributes(Section& root, Settings& settings) {
  constexpr size_t kMostAttributes = 256;
  std::vector<AttributeSpec>& all = settings.attributes;
  std::set<std::string> named;
  for (Section& section : root.sections("attribute")) {
    std::string name;
    section.read("name", name);
    name = name_key(name);
    if (name.empty() || name.size() > 100) section.fail("name", "is needed, in at most 100 bytes");
    if (is_reserved_name(name) && !text_field_named(name) && name != "online")
      section.fail("name", "is neither an attribute nor a text field");
    if (!named.insert(name).second) section.fail("name", "another attribute has this name");
    if (named.size() > kMostAttributes)
      section.fail("name", fmt::format("there may be {} attributes at most", kMostAttributes));
    const auto known = std::ranges::find(all, name, &AttributeSpec::name);
    const std::optional<size_t> kind = section.choice("kind", AttributeSpec::kKindNames);
    if (!kind && known == all.end()) section.fail("kind", "is needed");
    AttributeSpec& spec = known != all.end() ? *known : all.emplace_back(AttributeSpec{name});
    if (kind && static_cast<Kind>(*kind) != spec.kind)
      spec = {.name = name,
              .kind = static_cast<Kind>(*kind),
              .hashed = spec.hashed && static_cast<Kind>(*kind) != Kind::kNumber};
    read_options(section, spec);
    spec.required = spec.kind != Kind::kShown;
  }
}

}  // namespace precedent
