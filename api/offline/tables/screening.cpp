#include "api/offline/tables/screening.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "engine/base/text.hpp"

namespace precedent {
namespace {

constexpr size_t kEnoughRows = 20;

bool passes_luhn(std::string_view cell) {
  std::string digits(cell);
  std::erase_if(digits, [](char c) { return c == ' ' || c == '-'; });
  if (!all_digits(digits) || digits.size() < 12 || digits.size() > 19) return false;
  int sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int digit = (digits[digits.size() - 1 - i] - '0') * (i % 2 == 1 ? 2 : 1);
    sum += digit / 10 + digit % 10;
  }
  return sum % 10 == 0;
}

bool is_email(std::string_view cell) {
  return cell.find('@') < cell.rfind('.') && cell.find('.') != std::string_view::npos &&
         cell.find(' ') == std::string_view::npos;
}

// Whether the class can be told from the value alone, for nearly every row of every class. Each row is judged by the
// others with its value, or by its neighbour in value, so a column of distinct values proves nothing.
bool tells_class(const SheetColumn& column, const SheetColumn& target) {
  RowSet rows;
  for (uint32_t row = 0; row < target.cells.size(); ++row) {
    if (!target.cells[row].empty()) rows.push_back(row);
  }
  const bool ordered = column.is_numeric();
  const auto key = [&](uint32_t row) {
    return std::pair(ordered && !column.cells[row].empty() ? column.numbers[row] : -INFINITY,
                     std::string_view(column.cells[row]));
  };
  std::ranges::stable_sort(rows, {}, key);
  std::map<std::string_view, std::pair<double, double>> told;  // By class: rightly, and in all.
  for (size_t start = 0, end = 0; start < rows.size(); start = end) {
    std::map<std::string_view, size_t> counts;
    for (; end < rows.size() && key(rows[end]) == key(rows[start]); ++end) ++counts[target.cells[rows[end]]];
    const auto& [commonest, count] =
        *std::ranges::max_element(counts, {}, [](const auto& pair) { return pair.second; });
    const bool vouched = count > 1 || (ordered && start > 0 && target.cells[rows[start - 1]] == commonest);
    if (vouched) told[commonest].first += static_cast<double>(count);
    for (const auto& [name, all] : counts) told[name].second += static_cast<double>(all);
  }
  // Rows that are sorted by class are told by their order too, and one row of each class has no neighbour of its own.
  return told.size() > 1 && std::ranges::all_of(told, [](const auto& pair) {
           return pair.second.first > 0 && pair.second.first + 1 >= 0.99 * pair.second.second;
         });
}

// Whether the target only rises, or only falls, with the column.
bool orders_target(const SheetColumn& column, const SheetColumn& target) {
  std::vector<std::pair<double, double>> pairs;
  for (size_t row = 0; row < target.numbers.size(); ++row) {
    if (!std::isnan(column.numbers[row]) && !std::isnan(target.numbers[row]))
      pairs.emplace_back(column.numbers[row], target.numbers[row]);
  }
  std::ranges::stable_sort(pairs, {}, &std::pair<double, double>::first);
  double agreement = 0;
  double compared = 0;
  const size_t apart = pairs.size() / 50 + 1;
  for (size_t i = apart; i < pairs.size(); ++i) {
    if (pairs[i].first == pairs[i - apart].first || pairs[i].second == pairs[i - apart].second) continue;
    agreement += pairs[i].second > pairs[i - apart].second ? 1 : -1;
    ++compared;
  }
  return compared >= std::max<double>(kEnoughRows, static_cast<double>(pairs.size()) / 10) &&
         std::abs(agreement) >= 0.98 * compared;
}

// Whether the target is a fixed multiple of `combine` of the two, to within rounding.
bool makes_target(const SheetColumn& one, const SheetColumn& other, const SheetColumn& target,
                  double (*combine)(double, double)) {
  constexpr size_t kRowsTried = 200;
  std::vector<double> ratios;
  for (size_t row = 0; row < target.numbers.size(); row += target.numbers.size() / kRowsTried + 1) {
    const double ratio = combine(one.numbers[row], other.numbers[row]) / target.numbers[row];
    if (std::isfinite(ratio)) ratios.push_back(ratio);
  }
  if (ratios.size() < kEnoughRows) return false;
  std::ranges::sort(ratios);
  const double low = ratios[ratios.size() / 20];
  const double high = ratios[ratios.size() * 19 / 20];
  const std::vector<double> targets = target.sorted(
      RowSet{0, static_cast<uint32_t>(target.numbers.size() / 2), static_cast<uint32_t>(target.numbers.size() - 1)});
  const double own_spread = targets.empty() ? 0 : (targets.back() - targets.front()) / std::abs(targets.back());
  return low * high > 0 && (high - low) / std::abs(high) < std::min(0.02, own_spread / 4);
}

}  // namespace

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  char previous = ' ';
  for (const char letter : name) {
    const bool upper = letter >= 'A' && letter <= 'Z';
    const bool in_word = upper || (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
                         static_cast<unsigned char>(letter) >= 0x80;
    if ((!in_word || (upper && previous >= 'a' && previous <= 'z')) && !words.back().empty()) words.emplace_back();
    if (in_word) words.back() += upper ? static_cast<char>(letter | 0x20) : letter;
    previous = letter;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool has_word(std::string_view name, std::string_view any_of) {
  const std::vector<std::string> words = words_of(name);
  const std::vector<std::string_view> wanted = split(any_of, " ");
  return std::ranges::find_first_of(words, wanted) != words.end();
}

bool is_row_id(const SheetColumn& column) {
  const size_t rows = column.cells.size();
  const bool named_so = has_word(column.name, "id uuid guid ref reference index row unnamed num number no");
  if (column.is_time || column.distinct * 100 < rows * 99 || (rows < kEnoughRows && !named_so)) return false;
  if (!column.is_numeric())
    return std::ranges::none_of(column.cells,
                                [](const std::string& cell) { return cell.find(' ') != std::string::npos; });
  if (!column.is_whole) return false;
  const auto [least, most] = std::ranges::minmax(column.numbers);
  return named_so || column.is_code || most - least < 1.5 * static_cast<double>(rows);
}

bool is_personal(const SheetColumn& column) {
  const std::string& name = column.name;
  const std::vector<std::string> words = words_of(name);
  const bool of_a_business =
      has_word(name, "merchant merch vendor supplier shop store business company product item category sensor device");
  const bool is_name =
      has_word(name, "name") &&
      (words.size() == 1 || has_word(name,
                                     "first last middle given family full customer cust client user holder cardholder "
                                     "card owner person patient employee contact billing shipping account"));
  if (!of_a_business && (is_name || name_key(name) == "first" || name_key(name) == "last" ||
                         has_word(name,
                                  "surname forename firstname lastname fullname cardholder address addr email phone "
                                  "telephone mobile ssn dob birth birthday birthdate passport iban cvv cvc expiry"))) {
    return true;
  }
  // A street can also be what a street is paved with.
  if (!of_a_business && has_word(name, "street") && column.distinct * 4 > std::min<size_t>(column.filled, 40))
    return true;
  const auto telling = static_cast<size_t>(
      std::ranges::count_if(column.cells, [](const std::string& cell) { return passes_luhn(cell) || is_email(cell); }));
  return column.filled > 0 && telling * 10 >= column.filled * 9;
}

std::string how_it_leaks(const SheetColumn& column, const SheetColumn& target, bool is_regression,
                         std::span<const SheetColumn* const> others) {
  if (target.filled < kEnoughRows) return "";
  if (!is_regression) return tells_class(column, target) ? fmt::format("its value alone tells {}", target.name) : "";
  if (!column.is_numeric()) return "";
  if (orders_target(column, target)) return fmt::format("it rises or falls exactly with {}", target.name);
  using Combine = double (*)(double, double);
  constexpr std::array<Combine, 6> kWays{
      [](double a, double b) { return a * b; }, [](double a, double b) { return a / b; },
      [](double a, double b) { return b / a; }, [](double a, double b) { return a + b; },
      [](double a, double b) { return a - b; }, [](double a, double b) { return b - a; }};
  for (const SheetColumn* other : others) {
    // Of a pair, the one that was worked out from the target has the more distinct values.
    if (other == &column || !other->is_numeric() ||
        std::pair(other->distinct, other) > std::pair(column.distinct, &column) || orders_target(*other, target))
      continue;
    if (std::ranges::any_of(kWays, [&](Combine way) { return makes_target(column, *other, target, way); })) {
      return fmt::format("{} can be worked out from it and {}", target.name, other->name);
    }
  }
  return "";
}

}  // namespace precedent
