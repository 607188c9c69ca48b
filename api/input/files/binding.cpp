#include "api/input/files/binding.hpp"

#include <algorithm>
#include <numeric>

#include "api/input/fields/names.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

// Puts columns named year, month, day, hour, minute and second in that order, and says what to write between them.
std::string arrange_time(std::vector<size_t>& columns, const Table& table) {
  constexpr std::array<std::string_view, 7> kParts{"year", "month", "day", "date", "hour", "min", "sec"};
  constexpr size_t kOther = 4;  // With the hour: a column that holds a whole time of day.
  const auto rank = [&](size_t column) {
    const std::string key = name_key(table.columns()[column]);
    const auto* part =
        std::ranges::find_if(kParts, [&](std::string_view name) { return key.find(name) != std::string::npos; });
    return part == kParts.end() ? kOther : static_cast<size_t>(part - kParts.begin());
  };
  std::ranges::stable_sort(columns, {}, rank);
  std::string glue;
  for (size_t i = 1; i < columns.size(); ++i) glue += rank(columns[i]) > kOther ? ':' : ' ';
  if (columns.size() > 1 && name_key(table.columns()[columns.back()]).find("hour") != std::string::npos) glue += ':';
  return glue;
}

}  // namespace

std::vector<std::string> columns_of(const std::string& field, const InputOptions& options) {
  const auto mapped = options.columns.find(field);
  return mapped != options.columns.end() ? mapped->second : std::vector{field};
}

void Binding::bind(const Table& table, const InputOptions& options) {
  for (const std::string& name : columns_of(field, options)) {
    const std::optional<size_t> column = table.find(name);
    if (!column) return columns.clear();
    columns.push_back(*column);
    title.append(title.empty() ? "" : " + ").append(table.columns()[*column]);
  }
  if (columns.empty()) return;
  glue = type == Type::kTime ? arrange_time(columns, table) : std::string(columns.size() - 1, '/');
  // JSON's own numbers have a point, which settles a column that shows nothing else.
  if (type == Type::kNumber && table.is_json()) survey.see_number("0.5", 0);
}

std::string_view Binding::text(const Row& row, std::string& spare) const {
  if (columns.empty()) return {};
  if (columns.size() == 1) return without_formula_guard(trim(row.cells[columns.front()]));
  spare.clear();
  size_t empty = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string_view cell = trim(row.cells[columns[i]]);
    empty += static_cast<size_t>(cell.empty());
    if (i > 0) spare += glue[i - 1];
    if (i > 0 && glue[i - 1] == ':' && cell.size() == 1) spare += '0';
    // Escaped, so that the parts "a/b" and "c" are not the card that "a" and "b/c" are.
    for (const char letter : cell) {
      if (type == Type::kText && (letter == '/' || letter == '\\')) spare += '\\';
      spare += letter;
    }
  }
  if (glue.size() == columns.size() && all_digits(trim(row.cells[columns.back()]))) spare += ":00";
  return empty == columns.size() || (empty > 0 && field == "card") ? std::string_view() : trim(spare);
}

void Binding::see(const Row& row) {
  std::string spare;
  if (type == Type::kNumber) survey.see_number(text(row, spare), row.line);
  if (type == Type::kTime) survey.see_time(text(row, spare), row.line);
}

void Binding::infer(const std::string& file, const InputOptions& options, const Survey& elsewhere) {
  if (type == Type::kNumber) mark = survey.mark(options.decimal_mark, elsewhere, file, title);
  if (type == Type::kTime) style = survey.time_style(options.time, elsewhere, file, title);
}

}  // namespace precedent
