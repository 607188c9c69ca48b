#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/base/function_ref.hpp"
#include "engine/base/option_reader.hpp"
#include "engine/base/text.hpp"
#include "engine/encode/column_spec.hpp"

namespace precedent {

// What several kinds of column share.

// Reads `values`, which must be distinct.
void read_values(OptionReader& options, ColumnSpec& spec, size_t least);

// The place of each of `spec.values`, by its tag.
std::unordered_map<uint64_t, size_t> positions_of_values(const ColumnSpec& spec);

// A direct-mapped cache of the vectors of values.
class VectorCache {
 public:
  explicit VectorCache(size_t size) : size_(size) {}

  // Valid until the next call. `make` fills it, if it is not there.
  std::span<const float> get(std::string_view value, FunctionRef<void(std::span<float>)> make);

 private:
  size_t size_;
  std::vector<uint64_t> tags_;
  std::vector<float> vectors_;
};

}  // namespace precedent
