#include "engine/encode/values.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/charge/spelling.hpp"

namespace precedent {

void read_values(OptionReader& options, ColumnSpec& spec, size_t least) {
  options.read("values", spec.values);
  std::set<std::string> distinct;
  for (const std::string& value : spec.values) distinct.insert(folded(value));
  if (distinct.size() != spec.values.size()) options.fail("values", "lists a value twice");
  if (distinct.size() < least) options.fail("values", fmt::format("must list at least {}", least));
}

std::unordered_map<uint64_t, size_t> positions_of_values(const ColumnSpec& spec) {
  std::unordered_map<uint64_t, size_t> positions;
  for (size_t i = 0; i < spec.values.size(); ++i) positions.emplace(tag_of(standard_attribute(spec.values[i])), i);
  return positions;
}

std::span<const float> VectorCache::get(std::string_view value, FunctionRef<void(std::span<float>)> make) {
  constexpr size_t kMostLines = 16'384;
  if (tags_.empty()) {
    tags_.resize(std::min(kMostLines, kMostLines * 32 / size_));
    vectors_.resize(tags_.size() * size_);
  }
  const uint64_t tag = tag_of(value);
  const size_t line = (tag >> 32) * tags_.size() >> 32;
  const std::span<float> vector = std::span(vectors_).subspan(line * size_, size_);
  if (std::exchange(tags_[line], tag) != tag) make(vector);
  return vector;
}

}  // namespace precedent
