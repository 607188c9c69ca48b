#include "api/input/fields/number.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

constexpr std::array<std::string_view, 4> kSpaces{" ", "\u00a0", "\u202f", "\u2009"};
constexpr std::array<std::string_view, 2> kApostrophes{"'", "\u2019"};
constexpr std::array<std::string_view, 3> kMinuses{"-", "\u2212", "\u2013"};
constexpr std::array<std::string_view, 19> kSigns{"US$", "R$", "A$", "C$", "$", "€",  "£",   "¥",  "₹", "₩",
                                                  "₽",   "₺",  "₪",  "₦",  "฿", "zł", "kr.", "kr", "Kč"};

template <size_t Count>
std::string_view take_any(std::string_view& text, const std::array<std::string_view, Count>& options) {
  for (const std::string_view option : options) {
    if (!text.starts_with(option)) continue;
    text.remove_prefix(option.size());
    return option;
  }
  return {};
}

// Reads what stands before or after the digits.
bool read_affix(std::string_view affix, int& minuses, std::string_view& symbol) {
  while (!affix.empty()) {
    if (!take_any(affix, kSpaces).empty()) continue;
    if (!take_any(affix, kMinuses).empty()) {
      ++minuses;
    } else if (affix.front() == '+') {
      affix.remove_prefix(1);
    } else if (!symbol.empty()) {
      return false;
    } else if (symbol = take_any(affix, kSigns); symbol.empty()) {
      symbol = affix.substr(0, 3);
      if (symbol.size() < 3 || !std::ranges::all_of(symbol, [](char c) { return c >= 'A' && c <= 'Z'; })) return false;
      affix.remove_prefix(3);
    }
  }
  return true;
}

// Appends the digits of a whole number, checking that its groups are of three or, as in India, of two before the last.
bool read_whole(std::string_view text, char grouping, std::string& out) {
  for (bool first = true;; first = false) {
    const auto size = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    const std::string_view group = text.substr(0, size);
    out += group;
    text.remove_prefix(size);
    if (text.empty()) return first || size == 3;
    if (size == 0 || size > 3 || (first ? group.front() == '0' : size < 2)) return false;
    if (text.front() == grouping) {
      text.remove_prefix(1);
    } else if (take_any(text, kSpaces).empty() && take_any(text, kApostrophes).empty()) {
      return false;
    }
  }
}

std::optional<WrittenNumber> read_with(std::string_view text, char mark, char grouping) {
  text = trim(text);
  size_t first = 0;
  while (first < text.size() && !is_digit(text[first])) ++first;
  if (first == text.size()) return std::nullopt;
  size_t end = text.size();
  while (!is_digit(text[end - 1])) --end;
  if (first > 0 && text[first - 1] == mark && !text.substr(0, first).ends_with("kr.")) --first;
  std::string before(text.substr(0, first));
  std::string_view after = text.substr(end);
  if (after.starts_with(mark)) after.remove_prefix(1);
  int minuses = 0;
  WrittenNumber number;
  const size_t open = before.find('(');
  const size_t close = after.find(')');
  if ((open == std::string::npos) != (close == std::string::npos)) return std::nullopt;
  const auto read_around = [&](std::string_view affix, size_t bracket) {
    return read_affix(affix.substr(0, bracket), minuses, number.symbol) &&
           (bracket == std::string::npos || read_affix(affix.substr(bracket + 1), minuses, number.symbol));
  };
  if (!read_around(text.substr(0, first), open) || !read_around(after, close)) return std::nullopt;
  minuses += static_cast<int>(open != std::string::npos);
  if (minuses > 1) return std::nullopt;

  std::string_view digits = text.substr(first, end - first);
  const auto power_at =
      static_cast<size_t>(std::ranges::find_if(digits, [](char c) { return c == 'e' || c == 'E'; }) - digits.begin());
  const std::string_view power = digits.substr(power_at);
  digits = digits.substr(0, power_at);
  const size_t mark_at = std::min(digits.find(mark), digits.size());
  if (minuses == 1) number.plain = "-";
  if (!read_whole(digits.substr(0, mark_at), grouping, number.plain)) return std::nullopt;
  if (mark_at == 0) number.plain += '0';
  if (mark_at < digits.size()) {
    if (!all_digits(digits.substr(mark_at + 1))) return std::nullopt;
    number.plain.append(".").append(digits.substr(mark_at + 1));
  }
  number.plain += power;
  if (!power.empty() && !plain_number(number.plain)) return std::nullopt;
  return number;
}

}  // namespace

std::optional<WrittenNumber> read_number(std::string_view text, DecimalMark mark) {
  if (mark == DecimalMark::kComma) return read_with(text, ',', '.');
  std::optional<WrittenNumber> number = read_with(text, '.', ',');
  if (mark == DecimalMark::kPoint || !number) return number;
  const std::optional<WrittenNumber> other = read_with(text, ',', '.');
  return other && other->plain == number->plain ? number : std::nullopt;
}

MarkEvidence mark_evidence(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return {};
  const std::optional<WrittenNumber> point = read_number(text, DecimalMark::kPoint);
  const std::optional<WrittenNumber> comma = read_number(text, DecimalMark::kComma);
  if (point && comma) return {.ambiguous = point->plain != comma->plain};
  if (point) return {DecimalMark::kPoint};
  return {comma ? DecimalMark::kComma : DecimalMark::kUnknown};
}

Amount to_amount(std::string_view plain, const std::string& field, int minor_digits) {
  const std::optional<double> value = plain_number(plain);
  if (!value) throw FieldError(field, "is not an amount");
  const double scale = std::pow(10.0, 4 - minor_digits);
  const double ticks = *value * scale;
  if (std::abs(ticks) > static_cast<double>(Amount::kMaxMajor * Amount::kPerMajor)) {
    throw FieldError(field, "is beyond the limit of " + with_commas(Amount::kMaxMajor));
  }
  // A double holds every tick up to here. Above it the whole part and the fraction are read apart.
  constexpr double kExactTicks = 1e14;
  plain = trim(plain);
  const size_t point = plain.find('.');
  if (std::abs(ticks) < kExactTicks || plain.find_first_of("eE") != std::string_view::npos)
    return {std::llround(ticks)};
  int64_t whole = 0;
  std::from_chars(plain.data(), plain.data() + std::min(point, plain.size()), whole);
  const double fraction = point == std::string_view::npos ? 0 : plain_number(plain.substr(point)).value_or(0);
  return {whole * std::llround(scale) + std::llround(std::copysign(fraction, ticks) * scale)};
}

int64_t ten_thousandths(double figure) { return std::llround(figure * 10'000); }

void append_ten_thousandths(std::string& out, int64_t count) {
  std::array<char, 24> text;
  const int64_t size = std::abs(count);
  if (count < 0) out += '-';
  // The fraction is written behind a 1, which keeps its leading zeros and then gives way to the point.
  char* point = fmt::format_to(text.data(), FMT_COMPILE("{}"), size / 10'000);
  char* end = fmt::format_to(point, FMT_COMPILE("{}"), 10'000 + size % 10'000);
  *point = '.';
  out.append(text.data(), static_cast<size_t>(end - text.data()));
}

}  // namespace precedent
