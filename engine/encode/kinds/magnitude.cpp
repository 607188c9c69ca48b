// A number that is compared by ratio: smoothly, or in buckets.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/encode/blocks.hpp"
#include "engine/encode/column_kind.hpp"

namespace precedent {

namespace {

class MagnitudeBlock final : public BlockEncoder {
 public:
  using BlockEncoder::BlockEncoder;

  void encode(const Charge& charge, std::span<const float> /*attached*/, std::span<float> out) override {
    const std::optional<double> value = column().number(charge);
    if (!value) return;
    // A refund is most like the purchase that it returns.
    const double size = is_amount_ ? std::abs(*value) : *value;
    const std::vector<double>& edges = spec().edges;
    if (edges.empty()) return smooth_.encode(size, out);
    out[static_cast<size_t>(std::ranges::upper_bound(edges, size) - edges.begin())] = 1;
  }

  void check(const Charge& charge) const override { column().number(charge); }

 private:
  SmoothScale smooth_{spec().size, spec().bandwidth, spec().unit};
  bool is_amount_ = column().name() == "amount";
};

void read_magnitude(OptionReader& options, std::string_view /*remote_model*/, ColumnSpec& spec) {
  options.read("edges", spec.edges);
  if (options.has("edges")) {
    if (spec.edges.empty() || std::ranges::adjacent_find(spec.edges, std::greater_equal<>()) != spec.edges.end())
      options.fail("edges", "must be one or more numbers, each above the last");
    return;
  }
  options.read("size", spec.size, 4, EncoderSpec::kMaxDimension);
  if (spec.size % 2 != 0) options.fail("size", "must be even");
  options.read("bandwidth", spec.bandwidth, 0.001, 100);
  options.read("unit", spec.unit, 1e-15, ColumnSpec::kLargestOption);
}

Options write_magnitude(const ColumnSpec& spec) {
  if (!spec.edges.empty()) return {{"edges", spec.edges}};
  return {{"size", spec.size}, {"bandwidth", spec.bandwidth}, {"unit", spec.unit}};
}

std::string describe_magnitude(const ColumnSpec& spec) {
  return spec.edges.empty() ? fmt::format(" {} {} ", spec.bandwidth, spec.unit)
                            : fmt::format(" {}", fmt::join(spec.edges, " "));
}

}  // namespace

const ColumnKind kinds::kMagnitude{
    .name = "magnitude",
    .option_names = "edges size bandwidth unit",
    .read = read_magnitude,
    .write = write_magnitude,
    .width = [](const ColumnSpec& spec) { return spec.edges.empty() ? spec.size : spec.edges.size() + 1; },
    .describe = describe_magnitude,
    .reads_numbers = [](const ColumnSpec& /*spec*/) { return true; },
    .make = make_block<MagnitudeBlock>,
};

}  // namespace precedent
