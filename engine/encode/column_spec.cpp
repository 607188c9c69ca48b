#include "engine/encode/column_spec.hpp"

#include <fmt/format.h>

#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"
#include "engine/encode/column_kind.hpp"
#include "engine/encode/template.hpp"

namespace precedent {

size_t ColumnSpec::width() const { return kind->width(*this); }

std::string ColumnSpec::description() const {
  std::string text = fmt::format("{}\x1f{} {} {}", folded(name), kind->name, weight, width());
  for (const std::string& value : values) text += "\x1f" + folded(value);
  return text + kind->describe(*this);
}

std::vector<std::string> ColumnSpec::sources() const {
  return wording.empty() ? std::vector{name} : Template(wording).columns();
}

void EncoderSpec::centre_on(const std::map<std::string, std::vector<float>>& means) {
  for (ColumnSpec& column : columns) {
    const auto mean = means.find(column.name);
    if (column.centre && mean != means.end() && mean->second.size() == column.size) column.mean = mean->second;
  }
}

size_t EncoderSpec::width() const {
  size_t total = 0;
  for (const ColumnSpec& column : columns) total += column.width();
  return total;
}

std::string EncoderSpec::fingerprint() const {
  std::string text;
  for (const ColumnSpec& column : columns) text += column.description() + "\n";
  return fingerprint_of(text);
}

// Trailing zeros are neither stored nor scanned, so the fields that feeds most often lack come last.
std::vector<ColumnSpec> EncoderSpec::card_columns() {
  return {
      {.name = "amount", .kind = &kinds::kMagnitude, .weight = 1.3, .size = 16},
      {.name = "time", .kind = &kinds::kCycle, .weight = 0.8, .period = 86'400},
      {.name = "online", .kind = &kinds::kBoolean, .weight = 0.5},
      {.name = "category", .kind = &kinds::kIdentity, .weight = 0.8, .size = 21},
      {.name = "merchant", .kind = &kinds::kIdentity, .weight = 0.5, .size = 24},
      {.name = "country", .kind = &kinds::kIdentity, .weight = 0.5, .size = 16},
      {.name = "city", .kind = &kinds::kIdentity, .weight = 0.4, .size = 16},
      {.name = "merchant_name", .kind = &kinds::kText, .weight = 0.5, .size = 32},
  };
}

}  // namespace precedent
