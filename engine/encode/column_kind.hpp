#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "engine/base/option_reader.hpp"
#include "engine/charge/column.hpp"
#include "engine/encode/column_spec.hpp"

namespace precedent {

// Makes one column's block of the vector. It may keep a cache, so each thread needs its own.
class BlockEncoder {
 public:
  explicit BlockEncoder(const ColumnSpec& spec) : spec_(spec), column_(spec.name) {}
  virtual ~BlockEncoder() = default;

  const ColumnSpec& spec() const { return spec_; }
  const Column& column() const { return column_; }

  // `out` is zero on entry, and stays so for a missing value. It is at most of unit length, before its weight.
  // `attached` is what an outside embedder made of the column, if anything. Throws FieldError for a value of the wrong
  // type.
  virtual void encode(const Charge& charge, std::span<const float> attached, std::span<float> out) = 0;
  // Throws what `encode` would, for much less work.
  virtual void check(const Charge& /*charge*/) const {}

  // For a kind that embeds text: that text, and its embedding before it is centred. Empty if there is none.
  virtual std::string text_of(const Charge& /*charge*/) const { return ""; }
  virtual std::span<const float> embedding_of(const Charge& /*charge*/, std::span<const float> /*attached*/) {
    return {};
  }

 private:
  ColumnSpec spec_;
  Column column_;
};

using OptionValue = std::variant<bool, size_t, double, std::string, std::vector<double>, std::vector<std::string>>;
using Options = std::vector<std::pair<std::string_view, OptionValue>>;

// All that the rest of the program knows of one kind of column.
struct ColumnKind {
  std::string_view name;
  std::string_view option_names{};  // Separated by spaces.
  // `remote_model` is the outside embedder's, or empty if none is configured.
  void (*read)(OptionReader& options, std::string_view remote_model,
               ColumnSpec& spec) = [](OptionReader&, std::string_view, ColumnSpec&) {};
  // The inverse of `read`: the options that reproduce this column.
  Options (*write)(const ColumnSpec& spec) = [](const ColumnSpec&) { return Options(); };
  size_t (*width)(const ColumnSpec& spec) = [](const ColumnSpec& spec) { return spec.size; };
  // What shapes the block besides its width and `values`. Stores keep a fingerprint of it, so it must never change.
  std::string (*describe)(const ColumnSpec& spec) = [](const ColumnSpec&) { return std::string(); };
  // Whether a file's cells are read as numbers, in whatever way they are written.
  bool (*reads_numbers)(const ColumnSpec& spec) = [](const ColumnSpec&) { return false; };
  std::unique_ptr<BlockEncoder> (*make)(const ColumnSpec& spec) = nullptr;
};

template <class Block>
std::unique_ptr<BlockEncoder> make_block(const ColumnSpec& spec) {
  return std::make_unique<Block>(spec);
}

}  // namespace precedent
