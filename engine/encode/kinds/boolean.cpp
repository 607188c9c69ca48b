// One component, which is 1 for true.

#include "engine/encode/column_kind.hpp"

namespace precedent {

namespace {

class BooleanBlock final : public BlockEncoder {
 public:
  using BlockEncoder::BlockEncoder;

  void encode(const Charge& charge, std::span<const float> /*attached*/, std::span<float> out) override {
    out[0] = column().boolean(charge).value_or(false) ? 1 : 0;
  }

  void check(const Charge& charge) const override { column().boolean(charge); }
};

}  // namespace

const ColumnKind kinds::kBoolean{
    .name = "boolean",
    .width = [](const ColumnSpec& /*spec*/) { return size_t{1}; },
    .make = make_block<BooleanBlock>,
};

}  // namespace precedent
