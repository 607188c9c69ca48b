#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace precedent {

std::string_view trim(std::string_view text);

enum class LineBreaks : bool { kJoin, kKeep };

// One spelling for text that looks the same: Unicode's NFKC, without invisible characters, trimmed, and with each run
// of spaces as one. Line breaks and tabs count as spaces unless they are kept.
std::string normalised(std::string_view text, LineBreaks breaks = LineBreaks::kJoin);

// Trimmed and case-folded: the form in which names and values are compared.
std::string folded(std::string_view text);

// The form in which column names are matched: "Merchant Name", "merchant-name" and "MERCHANT_NAME" are one name.
std::string name_key(std::string_view name);

// A hash of the folded text. Zero for empty text, and for nothing else.
uint64_t tag_of(std::string_view text);

// The pieces between any of `separators`, empty ones included.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool all_digits(std::string_view text);

// A finite number as programs write it: 12, -0.5, 1e3.
std::optional<double> plain_number(std::string_view text);

// 1/0, true/false, yes/no, y/n or t/f, in any case.
std::optional<bool> plain_boolean(std::string_view text);

// 1234567 as "1,234,567".
std::string with_commas(uint64_t count);

// "1 card", "1,028 cards".
std::string counted(uint64_t count, std::string_view noun);

// "40 seconds", "3 hours", "1 day".
std::string span_in_words(int64_t span_ms);

}  // namespace precedent
