#include "engine/charge/card_numbers.hpp"

#include <algorithm>

#include "engine/base/text.hpp"

namespace precedent::card_numbers {

bool has_digits_for_a_card(std::string_view text) {
  return text.size() >= kShortestCard && static_cast<size_t>(std::ranges::count_if(text, is_digit)) >= kShortestCard;
}

std::vector<Number> long_numbers(std::string_view text, bool (*joins)(std::string_view, size_t)) {
  if (!has_digits_for_a_card(text)) return {};
  std::vector<Number> numbers;
  for (size_t at = 0, gap = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("%20")) at += 3;  // A space, in a URL.
    if (at == text.size() || !is_digit(text[at])) continue;
    const size_t end = std::min(text.find_first_not_of("0123456789", at), text.size());
    if (numbers.empty() || !joins(text.substr(gap, at - gap), end - at)) numbers.emplace_back();
    for (; at < end; ++at) {
      numbers.back().digits += text[at];
      numbers.back().places.push_back(at);
    }
    gap = end;
  }
  std::erase_if(numbers, [](const Number& number) { return number.digits.size() < kShortestCard; });
  return numbers;
}

bool is_separator(std::string_view gap, size_t /*group*/) {
  return gap.size() <= 5 && std::ranges::none_of(gap, is_letter);
}

bool is_likely_separator(std::string_view gap, size_t group) {
  return gap.find_first_not_of(" -") == kNowhere || (group >= (gap.size() == 1 ? 3 : 4) && is_separator(gap, group));
}

size_t leading_digits(std::string_view text) { return std::min(text.find_first_not_of("0123456789"), text.size()); }

size_t track_after(std::string_view rest) {
  size_t start = rest.starts_with('^') ? rest.find('^', 1) + 1 : 0;
  for (const std::string_view separator : {"=", "D", "d", "%3D", "%3d"})
    start = rest.starts_with(separator) ? separator.size() : start;
  const size_t digits = leading_digits(rest.substr(start));
  if (start == 0 || digits < 7 || rest.substr(start + 2, 2) > "12") return 0;
  // The issuer's own data, up to the closing ?, may have spaces.
  const size_t end = rest.find_first_not_of("0123456789 ", start);
  return end != kNowhere && rest[end] == '?' ? end : start + digits;
}

size_t code_after(std::string_view rest) {
  size_t at = 0;
  for (int part = 0; part < 3; ++part) {
    if (at == rest.size() || std::string_view("|/ :;,").find(rest[at++]) == kNowhere) return 0;
    const size_t digits = leading_digits(rest.substr(at));
    at += digits;
    if (part > 0 && (digits == 3 || (part == 2 && digits == 4))) return at;
    if (digits != 2 && digits != 4) return 0;
  }
  return 0;
}

bool passes_luhn(std::string_view digits) {
  int sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int value = (digits[digits.size() - 1 - i] - '0') << (i % 2);
    sum += value / 10 + value % 10;
  }
  return sum % 10 == 0;
}

bool would_pass_as_card(std::string_view digits) {
  return digits.size() >= 13 && digits.size() <= kLongestCard && digits[0] >= '2' && digits[0] <= '6' &&
         passes_luhn(digits);
}

bool is_of_a_network(std::string_view digits) {
  const std::string_view start = digits.substr(0, 2);
  if (digits.size() == 14) return start == "30" || start == "36" || start == "38";
  if (digits.size() == 15) return start == "34" || start == "37";
  if (digits.size() == 16) return (start >= "22" && start <= "27") || start == "35" || (start >= "40" && start <= "69");
  return digits.size() == kLongestCard && (digits[0] == '4' || digits[0] == '6');
}

}  // namespace precedent::card_numbers
