// One component for each of a list of values.

#include "engine/encode/column_kind.hpp"
#include "engine/encode/values.hpp"

namespace precedent {

namespace {

class CategoryBlock final : public BlockEncoder {
 public:
  using BlockEncoder::BlockEncoder;

  void encode(const Charge& charge, std::span<const float> /*attached*/, std::span<float> out) override {
    std::string spare;
    const auto found = positions_.find(tag_of(column().text(charge, spare)));
    if (found != positions_.end()) out[found->second] = 1;
  }

 private:
  std::unordered_map<uint64_t, size_t> positions_ = positions_of_values(spec());
};

void read_category(OptionReader& options, std::string_view /*remote_model*/, ColumnSpec& spec) {
  read_values(options, spec, 1);
}

}  // namespace

const ColumnKind kinds::kCategory{
    .name = "category",
    .option_names = "values",
    .read = read_category,
    .write = [](const ColumnSpec& spec) { return Options{{"values", spec.values}}; },
    .width = [](const ColumnSpec& spec) { return spec.values.size(); },
    .make = make_block<CategoryBlock>,
};

}  // namespace precedent
