#include "api/offline/tables/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <unordered_set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/input/fields/names.hpp"
#include "api/input/fields/values.hpp"
#include "api/input/files/csv.hpp"
#include "api/input/files/survey.hpp"
#include "api/input/files/table.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/random.hpp"

namespace precedent {
namespace {

constexpr size_t kMaxCells = 20'000'000;

bool has_nothing(const std::string& cell) {
  const bool is_spreadsheet_error = cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
  return is_spreadsheet_error || means_missing(cell, true);
}

// Years make good names for columns. Dates beside numbers, and card numbers, do not.

// Most of the values will do, so that one bad row does not hide what a column is.
bool nearly_all(size_t count, size_t total) { return total > 0 && count * 100 >= total * 98; }

void study_times(SheetColumn& column, const InputOptions& options, const std::string& file) {
  Survey survey;
  size_t times = 0;
  size_t total = 0;
  for (const std::string& cell : column.cells) {
    if (has_nothing(cell)) continue;
    if (++total == 100 && times == 0) return;
    const TimeEvidence evidence = time_evidence(cell);
    if (!evidence.is_time || (evidence.unit != TimeUnit::kUnknown && evidence.unit != TimeUnit::kDigits)) continue;
    ++times;
    survey.see_time(cell, 0);
    column.has_clock = column.has_clock || evidence.has_clock;
  }
  column.is_time = nearly_all(times, total);
  try {
    if (column.is_time) survey.time_style(options.time, {}, file, column.name);
  } catch (const InputError& error) {
    column.doubt = error.what();
  }
}

void study_numbers(SheetColumn& column, const InputOptions& options, const std::string& file, Sheet::Excess excess) {
  Survey survey;
  size_t numbers = 0;
  size_t total = 0;
  for (const std::string& cell : column.cells) {
    if (has_nothing(cell)) continue;
    if (++total == 100 && numbers == 0) return;
    numbers += static_cast<size_t>(read_number(cell, DecimalMark::kPoint) || read_number(cell, DecimalMark::kComma));
    if (!survey.is_sure()) survey.see_number(cell, 0);
  }
  if (!nearly_all(numbers, total) || (excess == Sheet::Excess::kRefuse && numbers < total)) return;
  DecimalMark mark = DecimalMark::kPoint;
  try {
    mark = survey.mark(options.decimal_mark, {}, file, column.name);
  } catch (const InputError& error) {
    column.doubt = error.what();
  }
  column.is_whole = true;
  for (std::string& cell : column.cells) {
    const std::optional<WrittenNumber> number = read_number(cell, mark);
    cell = number ? number->plain : "";
    column.numbers.push_back(plain_number(cell).value_or(NAN));
    column.is_whole = column.is_whole && !(std::abs(std::fmod(column.numbers.back(), 1)) > 0);
    column.is_code =
        column.is_code || (all_digits(cell) && ((cell.size() > 1 && cell.front() == '0') || cell.size() > 14));
  }
}

void study(SheetColumn& column, const InputOptions& options, const std::string& file, Sheet::Excess excess) {
  study_times(column, options, file);
  if (!column.is_time) study_numbers(column, options, file, excess);
  std::unordered_set<uint64_t> values;
  column.is_boolean = true;
  for (std::string& cell : column.cells) {
    if (means_missing(cell, false)) cell.clear();
    if (cell.empty()) continue;
    ++column.filled;
    if (values.insert(tag_of(cell)).second) column.is_boolean = column.is_boolean && plain_boolean(cell);
  }
  column.distinct = values.size();
  column.is_boolean = column.is_boolean && column.filled > 0;
}

class SheetBuilder {
 public:
  SheetBuilder(size_t max_rows, Sheet::Excess excess) : max_rows_(max_rows), excess_(excess) {}

  void add(Table& table, Sheet& sheet) {
    std::vector<std::pair<size_t, size_t>> places;  // In the file, and in the sheet.
    for (const std::string& name : table.columns()) {
      const std::optional<size_t> from = table.find(name);
      if (!from) continue;
      const auto [known, is_new] = by_key_.try_emplace(name_key(name), sheet.columns.size());
      if (is_new) sheet.columns.push_back({name, std::vector<std::string>(sheet.rows)});
      ++sheet.columns[known->second].files;
      places.emplace_back(*from, known->second);
    }
    for (Row row; table.next(row);) {
      if (!row.problem.empty()) {
        if (excess_ == Sheet::Excess::kRefuse)
          throw InputError(fmt::format("{}:{}: {}", table.name(), row.line, row.problem));
        ++sheet.bad_rows;
      } else if (const size_t at = make_room(sheet, table); at < sheet.rows) {
        for (const auto& [from, to] : places)
          sheet.columns[to].cells[at] = without_formula_guard(trim(row.cells[from]));
      }
    }
  }

 private:
  // Where the next row goes: at the end, over an earlier one of the sample, or past the end to be left out.
  size_t make_room(Sheet& sheet, const Table& table) {
    ++sheet.rows_in_files;
    const bool fits = sheet.rows < max_rows_ && sheet.rows * sheet.columns.size() < kMaxCells;
    if (!fits && excess_ == Sheet::Excess::kRefuse) {
      throw InputError(fmt::format("{}: the table is past the limit of {} rows or {} cells. Use a sample of it",
                                   table.name(), with_commas(max_rows_), with_commas(kMaxCells)));
    }
    const size_t at = fits ? sheet.rows++ : random_.below(sheet.rows_in_files);
    if (at >= sheet.rows) return at;
    for (SheetColumn& column : sheet.columns) (fits ? column.cells.emplace_back() : column.cells[at]).clear();
    return at;
  }

  size_t max_rows_;
  Sheet::Excess excess_;
  Random random_{0};
  std::map<std::string, size_t> by_key_;
};

}  // namespace

std::vector<std::pair<std::string, size_t>> SheetColumn::commonest(const RowSet& rows) const {
  std::map<std::string, size_t> counts;
  for (const uint32_t row : rows) {
    if (!cells[row].empty()) ++counts[folded(cells[row])];
  }
  std::vector<std::pair<std::string, size_t>> values(counts.begin(), counts.end());
  std::ranges::stable_sort(values, std::greater<>(), &std::pair<std::string, size_t>::second);
  return values;
}

std::vector<double> SheetColumn::sorted(const RowSet& rows) const {
  std::vector<double> values;
  for (const uint32_t row : rows) {
    if (!std::isnan(numbers[row])) values.push_back(numbers[row]);
  }
  std::ranges::sort(values);
  return values;
}

Sheet Sheet::read(const std::vector<std::string>& paths, const InputOptions& options, size_t max_rows, Excess excess) {
  Sheet sheet;
  SheetBuilder builder(max_rows, excess);
  for (const std::string& path : paths) {
    const InputFile file(path);
    Table table(file, options);
    if (table.lacks_header()) {
      throw InputError(fmt::format("{}:{}: its first row looks like data: add a row of column names", table.name(),
                                   table.header_line()));
    }
    builder.add(table, sheet);
  }
  if (sheet.rows == 0) throw InputError(fmt::format("{} has no rows that can be read", paths.front()));
  for (SheetColumn& column : sheet.columns) {
    study(column, options, paths.front(), excess);
    if (excess == Excess::kRefuse && column.is_numeric() && !column.doubt.empty()) throw InputError(column.doubt);
  }
  return sheet;
}

size_t Sheet::index_of(std::string_view name) const {
  std::vector<std::string> names;
  for (const SheetColumn& column : columns) {
    if (name_key(column.name) == name_key(name)) return names.size();
    names.push_back(printable(column.name));
  }
  throw InputError(fmt::format("the table has no column \"{}\"{}\n  Its columns are: {}", printable(name),
                               did_you_mean(name, names), fmt::join(names, ", ")));
}

RowSet Sheet::all_rows() const {
  RowSet all(rows);
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

}  // namespace precedent
