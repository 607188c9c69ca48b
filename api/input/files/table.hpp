#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "api/input/config/config.hpp"
#include "api/input/files/csv.hpp"
#include "api/input/files/text_source.hpp"

namespace precedent {

// Its cells last until the next row is read.
struct Row {
  std::vector<std::string_view> cells;  // At least one for each column.
  size_t line = 0;
  std::string problem;  // Why the row as a whole cannot be read, if it cannot.
};

// The rows of a delimited or JSON Lines file, under their column names, without titles, empty rows or repeated headers.
// A fault that leaves no way to go on is an InputError with file and line.
class Table {
 public:
  // `expected` holds the name keys of columns that help to find the header.
  Table(const InputFile& file, const InputOptions& options, std::span<const std::string> expected = {});

  const std::string& name() const { return file_.name(); }
  const std::vector<std::string>& columns() const { return columns_; }
  size_t header_line() const { return header_line_; }
  bool is_json() const { return !splitter_; }

  // Throws InputError if two columns have the name.
  std::optional<size_t> find(std::string_view column) const;

  // Whether the names of the columns are more like a row's values, which must not be shown.
  bool lacks_header() const;
  // `has no column "x"`, with the columns that there are and the nearest of them.
  std::string lacks(std::string_view column) const;

  bool next(Row& row);

 private:
  bool refill();
  std::string_view unread() const { return std::string_view(buffer_).substr(position_); }
  bool next_delimited(Row& row);
  bool next_json(Row& row, bool learn_columns);
  void read_json_cells(std::string_view text, Row& row, bool learn_columns);
  void read_header();
  [[noreturn]] void fail(size_t line, std::string_view cause) const;

  const InputFile& file_;
  TextSource source_;
  std::string buffer_;
  size_t position_ = 0;
  size_t line_ = 1;
  bool ended_ = false;

  std::optional<CsvSplitter> splitter_;
  size_t header_line_ = 1;
  size_t header_cells_ = 0;
  std::vector<std::string> columns_;
  std::vector<std::string> keys_;
  std::unordered_map<std::string, size_t> json_columns_;
  std::vector<std::string> json_cells_;
};

}  // namespace precedent
