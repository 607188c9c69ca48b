// A place from 0 to 1, between two bounds or among ordered levels.

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/encode/column_kind.hpp"
#include "engine/encode/values.hpp"

namespace precedent {

namespace {

class OrdinalBlock final : public BlockEncoder {
 public:
  using BlockEncoder::BlockEncoder;

  void encode(const Charge& charge, std::span<const float> /*attached*/, std::span<float> out) override {
    out[0] = static_cast<float>(rank(charge));
  }

  void check(const Charge& charge) const override { rank(charge); }

 private:
  double rank(const Charge& charge) const {
    if (spec().values.empty()) {
      const std::optional<double> value = column().number(charge);
      return value ? (std::clamp(*value, spec().min, spec().max) - spec().min) / (spec().max - spec().min) : 0;
    }
    std::string spare;
    const uint64_t tag = tag_of(column().text(charge, spare));
    if (tag == 0) return 0;
    const auto level = positions_.find(tag);
    if (level == positions_.end()) throw FieldError(column().name(), "is not one of the configured values");
    return static_cast<double>(level->second) / static_cast<double>(spec().values.size() - 1);
  }

  std::unordered_map<uint64_t, size_t> positions_ = positions_of_values(spec());
};

void read_ordinal(OptionReader& options, std::string_view /*remote_model*/, ColumnSpec& spec) {
  if (options.has("values")) return read_values(options, spec, 2);
  options.read("min", spec.min, -ColumnSpec::kLargestOption, ColumnSpec::kLargestOption);
  options.read("max", spec.max, -ColumnSpec::kLargestOption, ColumnSpec::kLargestOption);
  options.finish();
  if (!options.has("max")) options.fail("max", "is needed, unless `values` lists the levels in order");
  if (spec.max <= spec.min) options.fail("max", "must be above min");
}

Options write_ordinal(const ColumnSpec& spec) {
  if (!spec.values.empty()) return {{"values", spec.values}};
  return {{"min", spec.min}, {"max", spec.max}};
}

}  // namespace

const ColumnKind kinds::kOrdinal{
    .name = "ordinal",
    .option_names = "values min max",
    .read = read_ordinal,
    .write = write_ordinal,
    .width = [](const ColumnSpec& /*spec*/) { return size_t{1}; },
    .describe = [](const ColumnSpec& spec) { return fmt::format(" {} {}", spec.min, spec.max); },
    .reads_numbers = [](const ColumnSpec& spec) { return spec.values.empty(); },
    .make = make_block<OrdinalBlock>,
};

}  // namespace precedent
