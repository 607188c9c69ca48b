#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/input/config/config.hpp"

namespace precedent {

// Row numbers of a sheet.
using RowSet = std::vector<uint32_t>;

// One column of any table, and what its values look like.
struct SheetColumn {
  std::string name;
  std::vector<std::string> cells{};  // Empty where missing. Numbers are as programs write them.
  std::vector<double> numbers{};     // NaN where missing. Empty unless every value is a number.
  size_t filled = 0;
  size_t distinct = 0;
  size_t files = 0;  // That have the column.
  bool is_time = false;
  bool has_clock = false;
  bool is_boolean = false;
  bool is_whole = false;  // Every value is a whole number.
  bool is_code = false;   // Digits that name something: they have leading zeros, or too many to count with.
  std::string doubt{};    // Why its numbers or dates can be read two ways, if they can.

  bool is_numeric() const { return !numbers.empty(); }
  // Its distinct values in those rows with their counts, commonest first.
  std::vector<std::pair<std::string, size_t>> commonest(const RowSet& rows) const;
  // Its numbers in those rows, ascending.
  std::vector<double> sorted(const RowSet& rows) const;
};

// Any table, in memory, read as every command reads files. Columns that only some of the files have are missing in the
// rest.
struct Sheet {
  enum class Excess : bool { kRefuse, kSample };

  // Throws InputError. When it samples, rows that cannot be read are counted and passed over.
  static Sheet read(const std::vector<std::string>& paths, const InputOptions& options, size_t max_rows, Excess excess);

  // Throws InputError, listing the columns that there are.
  size_t index_of(std::string_view name) const;
  RowSet all_rows() const;

  std::vector<SheetColumn> columns;
  size_t rows = 0;
  size_t rows_in_files = 0;
  size_t bad_rows = 0;
};

}  // namespace precedent
