#include "engine/charge/spelling.hpp"

#include <algorithm>
#include <map>

#include <unicode/uloc.h>

#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

bool make_upper_code(std::string& text) {
  if (!std::ranges::all_of(text, [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; })) return false;
  for (char& letter : text) letter = static_cast<char>(letter & ~0x20);
  return true;
}

void shorten_country(std::string& code) {
  static const std::map<std::string, std::string> kShortCodes = [] {
    std::map<std::string, std::string> codes;
    for (const char* const* two = uloc_getISOCountries(); *two != nullptr; ++two) {
      codes.emplace(uloc_getISO3Country((std::string("_") + *two).c_str()), *two);
    }
    return codes;
  }();
  if (const auto found = kShortCodes.find(code); found != kShortCodes.end()) code = found->second;
}

// A data frame writes the whole number 742 as 742.0, and a spreadsheet as 742.00 or 742,00.
std::string_view without_zero_fraction(std::string_view number) {
  const size_t mark = number.find_last_not_of('0');
  const bool has_one = mark != std::string_view::npos && mark > 0 && (number[mark] == '.' || number[mark] == ',') &&
                       number.size() - mark >= 2 && number.size() - mark <= 3;
  return has_one ? number.substr(0, mark) : number;
}

std::string without_any(std::string_view text, std::string_view unwanted) {
  std::string rest(text);
  std::erase_if(rest, [&](char letter) { return unwanted.find(letter) != std::string_view::npos; });
  return rest;
}

// A spreadsheet turns the code 0742 into 742, and 5947 into 5,947.
void restore_code(std::string& code) {
  constexpr size_t kCodeDigits = 4;
  std::string digits(without_zero_fraction(code));
  if (digits.size() == kCodeDigits + 1)
    digits = digits[0] + without_any(digits.substr(1, 1), ",. '") + digits.substr(2);
  if (!all_digits(digits)) return;
  code = digits.erase(0, digits.find_first_not_of('0'));
  if (code.size() < kCodeDigits) code.insert(0, kCodeDigits - code.size(), '0');
}

// Takes off "x", 'x', ="x", and the apostrophe that keeps a number as text.
std::string_view unquoted(std::string_view text) {
  const std::string_view inner = text.starts_with("=\"") ? text.substr(1) : text;
  if (inner.size() > 2 && (inner[0] == '"' || inner[0] == '\'') && inner.back() == inner[0])
    return trim(inner.substr(1, inner.size() - 2));
  return text.size() > 1 && text[0] == '\'' && is_digit(text[1]) ? text.substr(1) : text;
}

bool is_grouped_number(std::string_view text, std::string_view digits) {
  return all_digits(digits) && digits.size() >= 13 && digits.size() <= 19 && all_digits(text.substr(0, 4));
}

std::string in_fours(std::string_view digits, std::string_view separator) {
  std::string grouped;
  for (size_t at = 0; at < digits.size(); at += 4)
    grouped.append(at == 0 ? "" : separator).append(digits.substr(at, 4));
  return grouped;
}

}  // namespace

std::string standard_card(std::string_view card) {
  if (all_digits(card)) return std::string(card);
  const std::string plain = normalised(card);
  const std::string_view text = unquoted(plain);
  const std::string_view whole = without_zero_fraction(text);
  if (all_digits(whole)) return std::string(whole);
  std::string digits = without_any(whole, " -.\u2010\u2013");  // By bytes, which is safe where only digits are left.
  if (is_grouped_number(whole, digits)) return digits;
  digits = without_any(whole, ",");
  return is_card_number(digits) ? digits : std::string(text);
}

bool is_card_number(std::string_view standard) {
  return standard.size() >= 12 && standard.size() <= 19 && all_digits(standard);
}

std::vector<CardKey> possible_keys(std::string_view card, Hmac& keyed) {
  const std::string standard = standard_card(card);
  const std::string digits = without_any(card, " -");
  std::vector<std::string> spellings{is_grouped_number(card, digits) ? digits : std::string(card), standard};
  using Around = std::pair<const char*, const char*>;
  for (const auto& [before, after] : {Around{"", "\u00a0"},
                                      {"\u00a0", ""},
                                      {"\ufeff", ""},
                                      {"", "\u200b"},
                                      {"\u200b", ""},
                                      {"\"", "\""},
                                      {"'", "'"},
                                      {"=\"", "\""}})
    spellings.push_back(before + standard + after);
  if (all_digits(standard))
    spellings.insert(spellings.end(), {standard + ".0", standard + ".00", standard + ",00", "'" + standard});
  if (is_card_number(standard)) {
    for (const char* separator : {"\u00a0", "\u202f", ".", "\u2013"})
      spellings.push_back(in_fours(standard, separator));
    spellings.push_back(with_commas(std::stoull(standard)));
  }

  std::vector<CardKey> keys;
  for (const std::string& spelling : spellings) {
    const CardKey key = CardKey::of_exactly(spelling, keyed);
    if (std::ranges::find(keys, key) == keys.end()) keys.push_back(key);
  }
  return keys;
}

std::string_view without_point_zero(std::string_view text) {
  const std::string_view whole = text.substr(0, text.size() - 2);
  return text.ends_with(".0") && all_digits(whole) ? whole : text;
}

std::string standard_text(std::string Charge::* member, std::string_view text) {
  std::string value = normalised(text);
  if (member == &Charge::currency) make_upper_code(value);
  if (member == &Charge::country && value.size() <= 3 && make_upper_code(value)) shorten_country(value);
  if (member == &Charge::category) restore_code(value);
  if (member == &Charge::merchant) value.resize(without_point_zero(value).size());
  return member == &Charge::kind ? folded(value) : value;
}

// Tabs and line breaks may separate the members of a set.
std::string standard_attribute(std::string_view text) { return normalised(text, LineBreaks::kKeep); }

void standardise(Charge& charge) {
  for (const auto& [name, member] : kTextFields) charge.*member = standard_text(member, charge.*member);
  for (auto& [name, value] : charge.attributes) value = standard_attribute(value);
  std::erase_if(charge.attributes, [](const auto& named) { return named.second.empty(); });
}

}  // namespace precedent
