#include "api/offline/compare/study.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

#include "api/input/fields/names.hpp"
#include "api/offline/tables/screening.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/random.hpp"

namespace precedent {
namespace {

std::string why_unusable(const SheetColumn& column, const InputOptions& options) {
  const std::string key = name_key(column.name);
  const auto is_mapped = [&](const char* field) {
    return options.columns.contains(field) && std::ranges::count(options.columns.at(field), key, name_key) > 0;
  };
  const bool card_like = has_word(key, "card pan cc account acct") &&
                         (words_of(key).size() == 1 || has_word(key, "number num no id token"));
  if (is_mapped("card") || card_like) return "it is the card";
  if (is_mapped("label") || key == "label") return "it is the label";
  if (is_personal(column)) return "it identifies a person";
  if (is_row_id(column)) return std::string(Study::kRowId);
  return column.filled == 0 ? "it is empty" : "";
}

}  // namespace

Study::Study(Sheet table, const InputOptions& options, const std::vector<std::string>& ignore)
    : sheet(std::move(table)), rows(sheet.all_rows()) {
  for (const std::string& name : ignore) left_out[sheet.index_of(name)] = "it is to be ignored";
  for (size_t i = 0; i < sheet.columns.size(); ++i) {
    if (const std::string why = why_unusable(sheet.columns[i], options); !why.empty()) left_out.emplace(i, why);
    if (!left_out.contains(i)) inputs.push_back(i);
  }
}

void Study::aim_at(const std::string& column, const std::string& task) {
  constexpr size_t kMostLevels = 10;
  constexpr size_t kMaxClasses = 50;
  constexpr size_t kLeastRows = 30;
  const size_t index = sheet.index_of(column);
  const SheetColumn& target = sheet.columns[index];
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("--target {}: {}", printable(target.name), cause));
  };
  std::erase(inputs, index);
  left_out[index] = "it is the target";
  std::erase_if(rows, [&](uint32_t row) { return target.cells[row].empty(); });
  if (rows.size() < kLeastRows)
    refuse(fmt::format("only {} rows have a value, and a comparison needs {}", rows.size(), kLeastRows));
  if (target.distinct < 2) refuse("it has one value");
  const auto is_text = [&](uint32_t row) {
    return !read_number(target.cells[row], DecimalMark::kPoint) && !read_number(target.cells[row], DecimalMark::kComma);
  };
  const auto texts = static_cast<size_t>(std::ranges::count_if(rows, is_text));
  if (task != "classification" && texts > 0 && texts * 10 < rows.size() && target.distinct > kMostLevels) {
    const uint32_t row = *std::ranges::find_if(rows, is_text);
    refuse(fmt::format(R"(row {} has "{}", where the others have numbers)", row + 1, printable(target.cells[row])));
  }
  targets.resize(sheet.rows);
  if (task == "regression" ||
      (task.empty() && target.is_numeric() && (target.distinct > kMostLevels || !target.is_whole))) {
    if (!target.is_numeric()) refuse("not all of its values are numbers");
    // A change of unit, which keeps floats precise and changes no R².
    const std::vector<double> values = target.sorted(rows);
    const double middle = values[values.size() / 2];
    double squares = 0;
    for (const double value : values) squares += (value - middle) * (value - middle);
    if (!(squares > 0) || !std::isfinite(squares)) refuse("its values are all equal, or too large");
    for (const uint32_t row : rows)
      targets[row] =
          static_cast<float>((target.numbers[row] - middle) / std::sqrt(squares / static_cast<double>(rows.size())));
  } else {
    if (target.distinct > kMaxClasses)
      refuse(fmt::format("it has {} classes, and the limit is {}", with_commas(target.distinct), kMaxClasses));
    std::map<std::string, size_t> numbers;
    for (const uint32_t row : rows)
      targets[row] = static_cast<float>(numbers.try_emplace(folded(target.cells[row]), numbers.size()).first->second);
    classes = numbers.size();
  }
  std::vector<const SheetColumn*> others;
  others.reserve(inputs.size());
  for (const size_t input : inputs) others.push_back(&sheet.columns[input]);
  std::erase_if(inputs, [&](size_t input) {
    const std::string how = how_it_leaks(sheet.columns[input], target, is_regression(), others);
    if (!how.empty()) left_out[input] = "it gives the target away: " + how;
    return !how.empty();
  });
  if (inputs.empty()) refuse("no other column is left to predict it from");
}

double Study::score(const RowSet& among, std::span<const float> predicted) const {
  const auto count = static_cast<double>(among.size());
  double right = 0;
  double mean = 0;
  for (size_t i = 0; i < among.size(); ++i) {
    right += predicted[i] == targets[among[i]] ? 1 : 0;
    mean += targets[among[i]] / count;
  }
  if (!is_regression()) return right / count;
  double errors = 0;
  double spread = 0;
  for (size_t i = 0; i < among.size(); ++i) {
    errors += std::pow(predicted[i] - targets[among[i]], 2);
    spread += std::pow(mean - targets[among[i]], 2);
  }
  return spread > 0 ? 1 - errors / spread : 0;
}

std::pair<RowSet, RowSet> split_rows(const RowSet& rows, size_t folds, size_t index) {
  RowSet shuffled = rows;
  Random(rows.size()).shuffle(shuffled);
  std::pair<RowSet, RowSet> parts;
  for (size_t i = 0; i < shuffled.size(); ++i) (i % folds == index ? parts.second : parts.first).push_back(shuffled[i]);
  return parts;
}

}  // namespace precedent
