#include "engine/settings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/hash.hpp"
#include "engine/charge/column.hpp"
#include "engine/encode/column_kind.hpp"

namespace precedent {

std::string Settings::fingerprint() const {
  return fingerprint_of(fmt::format("{} {} {} {} {} {} {} {}", encoder.fingerprint(), neighbours, sharpness,
                                    maturity_ms, warm_up, cohort, similarity_only, muted.to_ulong()));
}

std::vector<AttributeSpec> Settings::scored_columns() const {
  std::vector<AttributeSpec> columns = attributes;
  for (const ColumnSpec& column : encoder.columns) {
    const Column source(column.name);
    if (!source.is_attribute() || !column.wording.empty() ||
        std::ranges::count(columns, source.name(), &AttributeSpec::name) > 0)
      continue;
    columns.push_back({source.name(), column.kind->reads_numbers(column) ? AttributeSpec::Kind::kNumber
                                                                         : AttributeSpec::Kind::kCategory});
  }
  return columns;
}

std::vector<std::string> hashed_attributes(const Settings& settings) {
  std::vector<std::string> names;
  for (const AttributeSpec& attribute : settings.attributes) {
    const auto reads_it = [&](const ColumnSpec& column) {
      return std::ranges::count(column.sources(), attribute.name) > 0;
    };
    if (attribute.hashed && std::ranges::none_of(settings.encoder.columns, reads_it)) names.push_back(attribute.name);
  }
  return names;
}

}  // namespace precedent
