#include "api/input/files/table.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/json.hpp"
#include "api/input/fields/names.hpp"
#include "api/input/fields/number.hpp"
#include "api/input/files/layout.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/redaction.hpp"

namespace precedent {
namespace {

bool is_blank(std::string_view cell) { return trim(cell).empty(); }

}  // namespace

Table::Table(const InputFile& file, const InputOptions& options, std::span<const std::string> expected)
    : file_(file), source_(file, options.encoding) {
  constexpr size_t kSampleBytes = 1 << 17;
  while (buffer_.size() < kSampleBytes && refill()) {
  }
  const std::string_view start = trim(buffer_);
  if (start.starts_with('[') && trim(start.substr(1)).starts_with('{')) {
    fail(1, "this is one JSON list. Write an object on each line, for example with jq -c '.[]'");
  }
  if (start.starts_with('{')) {
    // Any line may bring a new key, so the columns are known only after a pass of their own.
    for (Row row; next_json(row, true);) {
    }
    source_ = TextSource(file, options.encoding);
    buffer_.clear();
    position_ = 0;
    line_ = 1;
    ended_ = false;
    return;
  }
  const std::optional<Layout> layout = find_layout(buffer_, ended_, options.separator, expected);
  if (!layout) throw InputError(fmt::format("{} is empty", name()));
  splitter_.emplace(layout->separator);
  position_ = layout->header_byte;
  line_ = header_line_ = layout->header_line;
  read_header();
}

void Table::fail(size_t line, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", name(), line, cause));
}

void Table::read_header() {
  Row header;
  if (!next_delimited(header)) throw InputError(fmt::format("{} is empty", name()));
  header_cells_ = header.cells.size();
  while (!header.cells.empty() && is_blank(header.cells.back())) header.cells.pop_back();
  if (header.cells.size() > kMaxColumns)
    fail(header.line, fmt::format("has more than {} columns", with_commas(kMaxColumns)));
  for (const std::string_view cell : header.cells) {
    columns_.emplace_back(trim(cell));
    keys_.push_back(name_key(cell));
  }
}

bool Table::refill() {
  buffer_.erase(0, std::exchange(position_, 0));
  try {
    ended_ = ended_ || !source_.read(buffer_);
  } catch (const InputError& error) {
    const char ending = buffer_.find('\n') != std::string::npos ? '\n' : '\r';
    fail(line_ + static_cast<size_t>(std::ranges::count(buffer_, ending)), error.what());
  }
  return !ended_;
}

std::optional<size_t> Table::find(std::string_view column) const {
  const std::string key = name_key(column);
  const auto found = std::ranges::find(keys_, key);
  if (found == keys_.end() || key.empty()) return std::nullopt;
  if (std::find(found + 1, keys_.end(), key) != keys_.end()) {
    fail(header_line_, fmt::format("two columns are named \"{}\"", printable(column)));
  }
  return static_cast<size_t>(found - keys_.begin());
}

bool Table::lacks_header() const {
  const auto is_date = [](const std::string& name) { return time_evidence(name).is_time && !plain_number(name); };
  const auto is_number = [](const std::string& name) {
    return read_number(name, DecimalMark::kPoint) || read_number(name, DecimalMark::kComma);
  };
  const auto is_card = [](const std::string& name) { return without_card_numbers(name) != name; };
  return std::ranges::any_of(columns_, is_card) ||
         (std::ranges::any_of(columns_, is_date) && std::ranges::any_of(columns_, is_number));
}

std::string Table::lacks(std::string_view column) const {
  const std::string start = fmt::format("{}:{}: has no column \"{}\"", name(), header_line_, printable(column));
  // A table can have years for names, but one that also lacks a wanted column is given less benefit of the doubt.
  const auto is_value = [](const std::string& cell) { return time_evidence(cell).is_time; };
  if (lacks_header() || std::ranges::count_if(columns_, is_value) >= 2)
    return start + ". Its first row looks like data: add a row of column names";
  std::vector<std::string> shown;
  shown.reserve(columns_.size());
  for (const std::string& other : columns_) shown.push_back(printable(other));
  return fmt::format("{}{}\n  Its columns are: {}", start, did_you_mean(column, columns_), fmt::join(shown, ", "));
}

bool Table::next_delimited(Row& row) {
  while (true) {
    const CsvSplitter::Split split = splitter_->split(unread(), ended_, row.cells);
    if ((split.bytes == 0 ? unread().size() : split.bytes) > kMaxRowBytes || (ended_ && split.open_quote)) {
      fail(line_, split.open_quote
                      ? "a quote is opened and not closed"
                      : fmt::format("the row is longer than the limit of {} bytes", with_commas(kMaxRowBytes)));
    }
    if (split.bytes == 0) {
      if (ended_) return false;
      refill();
      continue;
    }
    // The quote that closed the cell opened a later one, so the rows in between would be lost without a word.
    if (split.stray_quote && split.lines > 1) fail(line_, "a quote is opened and not closed");
    position_ += split.bytes;
    row.line = std::exchange(line_, line_ + split.lines);
    row.problem = split.stray_quote ? "text follows a closing quote" : "";
    if (!std::ranges::all_of(row.cells, is_blank)) return true;
  }
}

void Table::read_json_cells(std::string_view text, Row& row, bool learn_columns) {
  const auto take = [&](const std::string& key, const Json& value) {
    auto column = json_columns_.find(key);
    if (column == json_columns_.end() && learn_columns && columns_.size() < kMaxColumns) {
      const auto known = static_cast<size_t>(std::ranges::find(keys_, name_key(key)) - keys_.begin());
      column = json_columns_.emplace(key, known).first;
      if (known == keys_.size()) {
        columns_.push_back(key);
        keys_.push_back(name_key(key));
        json_cells_.emplace_back();
      }
    }
    if (column == json_columns_.end())
      throw InputError(fmt::format("the file has more than {} keys", with_commas(kMaxColumns)));
    const bool nested = value.is_object() || (value.is_array() && std::ranges::any_of(value, &Json::is_structured));
    json_cells_[column->second] = nested ? value.dump() : json_text(value, key);
  };
  std::ranges::fill(json_cells_, "");
  try {
    const Json object = parse_json(text);
    if (!object.is_object()) throw InputError("is not a JSON object");
    for (const auto& [key, value] : object.items()) {
      if (key != "attributes" || !value.is_object()) {
        take(key, value);
        continue;
      }
      for (const auto& [name, attribute] : value.items()) take(name, attribute);
    }
  } catch (const InputError& error) {
    row.problem = error.what();
    if (!json_cells_.empty()) json_cells_.front() = text;  // So that a file of rejected rows has it.
  }
  row.cells.assign(json_cells_.begin(), json_cells_.end());
}

bool Table::next_json(Row& row, bool learn_columns) {
  while (true) {
    const std::string_view text = unread();
    const auto end =
        static_cast<size_t>(std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
    if (end > kMaxRowBytes)
      fail(line_, fmt::format("the line is longer than the limit of {} bytes", with_commas(kMaxRowBytes)));
    if (end + 1 >= text.size() && !ended_) {
      refill();
      continue;
    }
    if (text.empty()) return false;
    position_ += std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    row.line = line_++;
    row.problem.clear();
    if (is_blank(text.substr(0, end))) continue;
    read_json_cells(text.substr(0, end), row, learn_columns);
    return true;
  }
}

bool Table::next(Row& row) {
  if (is_json()) return next_json(row, false);
  while (next_delimited(row)) {
    std::vector<std::string_view>& cells = row.cells;
    const size_t width = columns_.size();
    const bool spills = cells.size() > header_cells_ &&
                        !std::all_of(cells.begin() + static_cast<ptrdiff_t>(header_cells_), cells.end(), is_blank);
    if (row.problem.empty() && (cells.size() < width || spills)) {
      row.problem = fmt::format("has {} cells, and the header has {}", cells.size(), width);
    }
    if (cells.size() < width) cells.resize(width);
    // Exports that were joined end to end repeat their header, and its byte-order mark.
    const auto same = [](const std::string& column, std::string_view cell) { return trim(cell).ends_with(column); };
    if (width < 2 || !std::equal(columns_.begin(), columns_.end(), cells.begin(), same)) return true;
  }
  return false;
}

}  // namespace precedent
