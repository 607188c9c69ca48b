// Each value is a pseudo-random vector, unrelated to any other.

#include <algorithm>

#include "engine/encode/blocks.hpp"
#include "engine/encode/column_kind.hpp"
#include "engine/encode/values.hpp"

namespace precedent {

namespace {

class IdentityBlock final : public BlockEncoder {
 public:
  using BlockEncoder::BlockEncoder;

  void encode(const Charge& charge, std::span<const float> /*attached*/, std::span<float> out) override {
    std::string spare;
    const std::string_view value = trim(column().text(charge, spare));
    const auto make = [&](std::span<float> vector) { identity_vector(column().name(), folded(value), vector); };
    if (!value.empty()) std::ranges::copy(cache_.get(value, make), out.begin());
  }

 private:
  VectorCache cache_{spec().size};
};

void read_identity(OptionReader& options, std::string_view /*remote_model*/, ColumnSpec& spec) {
  options.read("size", spec.size, 2, EncoderSpec::kMaxDimension);
}

}  // namespace

const ColumnKind kinds::kIdentity{
    .name = "identity",
    .option_names = "size",
    .read = read_identity,
    .write = [](const ColumnSpec& spec) { return Options{{"size", spec.size}}; },
    .make = make_block<IdentityBlock>,
};

}  // namespace precedent
