#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace precedent::card_numbers {

// Finds what could be a card's number in text, and what follows one.

inline constexpr size_t kShortestCard = 12;
inline constexpr size_t kLongestCard = 19;
inline constexpr size_t kNowhere = std::string_view::npos;

inline bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

// Digits that only a little punctuation or space divides, each with its place in the text.
struct Number {
  std::string digits;
  std::vector<size_t> places;
};

bool has_digits_for_a_card(std::string_view text);

// `joins` is given a gap, and the length of the group of digits after it.
std::vector<Number> long_numbers(std::string_view text, bool (*joins)(std::string_view, size_t));

bool is_separator(std::string_view gap, size_t group);

// Dates, times and prices have short groups, which only spaces and dashes join.
bool is_likely_separator(std::string_view gap, size_t group);

size_t leading_digits(std::string_view text);

// How much of what follows a card's number is the rest of a track: ^NAME^ or a separator, and then at least an expiry
// and a service code.
size_t track_after(std::string_view rest);

// How much of what follows a card's number is an expiry and a security code, as in |12/27|739.
size_t code_after(std::string_view rest);

bool passes_luhn(std::string_view digits);

bool would_pass_as_card(std::string_view digits);

// The networks' first digits and lengths. They leave out most references that merely pass Luhn, and every IMEI.
bool is_of_a_network(std::string_view digits);

}  // namespace precedent::card_numbers
