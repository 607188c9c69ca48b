// The sum of its members' identity vectors, at unit length.

#include <algorithm>

#include "engine/encode/blocks.hpp"
#include "engine/encode/column_kind.hpp"
#include "engine/encode/values.hpp"

namespace precedent {

namespace {

class SetBlock final : public BlockEncoder {
 public:
  using BlockEncoder::BlockEncoder;

  void encode(const Charge& charge, std::span<const float> /*attached*/, std::span<float> out) override {
    // Sorted, so that neither order nor repeats change the sum.
    std::vector<std::string> members;
    std::string spare;
    for (const std::string_view member : split(column().text(charge, spare), spec().separators)) {
      if (!trim(member).empty()) members.push_back(folded(member));
    }
    std::ranges::sort(members);
    members.erase(std::unique(members.begin(), members.end()), members.end());
    for (const std::string& member : members) {
      const auto make = [&](std::span<float> vector) { identity_vector(column().name(), folded(member), vector); };
      std::ranges::transform(cache_.get(member, make), out, out.begin(), std::plus<>());
    }
    normalise(out);
  }

 private:
  VectorCache cache_{spec().size};
};

void read_set(OptionReader& options, std::string_view /*remote_model*/, ColumnSpec& spec) {
  options.read("size", spec.size, 2, EncoderSpec::kMaxDimension);
  options.read("separators", spec.separators);
}

}  // namespace

const ColumnKind kinds::kSet{
    .name = "set",
    .option_names = "size separators",
    .read = read_set,
    .write = [](const ColumnSpec& spec) { return Options{{"size", spec.size}, {"separators", spec.separators}}; },
    .describe = [](const ColumnSpec& spec) { return spec.separators; },
    .make = make_block<SetBlock>,
};

}  // namespace precedent
