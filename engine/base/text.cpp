#include "engine/base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "engine/base/hash.hpp"
#include "engine/base/units.hpp"

namespace precedent {
namespace {

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

// Lower-cases `text` into `out` as ASCII. False if the text needs full Unicode folding instead.
bool fold_ascii(std::string_view text, char* out) {
  unsigned char seen = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto letter = static_cast<unsigned char>(text[i]);
    seen |= letter;
    out[i] = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter);
  }
  return seen < 0x80;
}

std::string visible_nfkc(std::string_view text) {
  const auto given = icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())});
  icu::UnicodeString visible;
  for (int32_t at = 0; at < given.length(); at = given.moveIndex32(at, 1)) {
    const UChar32 letter = given.char32At(at);
    if (u_hasBinaryProperty(letter, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0) continue;
    visible.append(letter >= 0x80 && u_isUWhiteSpace(letter) != 0 ? ' ' : letter);
  }
  UErrorCode status = U_ZERO_ERROR;
  if (const icu::Normalizer2* nfkc = icu::Normalizer2::getNFKCInstance(status))
    visible = nfkc->normalize(visible, status);
  if (U_FAILURE(status) != 0) throw std::runtime_error("ICU could not normalise a text");
  std::string result;
  return visible.toUTF8String(result);
}

}  // namespace

std::string normalised(std::string_view text, LineBreaks breaks) {
  const bool ascii = std::ranges::none_of(text, [](char letter) { return (letter & 0x80) != 0; });
  std::string result = ascii ? std::string(trim(text)) : std::string(trim(visible_nfkc(text)));
  if (breaks == LineBreaks::kJoin) std::ranges::replace_if(result, is_blank, ' ');
  const auto both_spaces = [](char one, char other) { return one == ' ' && other == ' '; };
  result.erase(std::unique(result.begin(), result.end(), both_spaces), result.end());
  return result;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string folded(std::string_view text) {
  text = trim(text);
  std::string result(text.size(), ' ');
  if (fold_ascii(text, result.data())) return result;
  result.clear();
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())}).foldCase().toUTF8String(result);
}

std::string name_key(std::string_view name) {
  std::string text = folded(name);
  for (size_t at = 0; (at = text.find("\u00a0", at)) != std::string::npos;) text.replace(at, 2, " ");
  std::string key;
  for (const std::string_view word : split(text, " _-\t\r\n")) {
    if (!word.empty()) key.append(key.empty() ? "" : "_").append(word);
  }
  return key;
}

uint64_t tag_of(std::string_view text) {
  text = trim(text);
  if (text.empty()) return 0;
  std::array<char, 64> buffer;
  const bool quick = text.size() <= buffer.size() && fold_ascii(text, buffer.data());
  // The low bit is set so that no truncation of a tag reads as missing.
  return (quick ? quick_hash({buffer.data(), text.size()}) : quick_hash(folded(text))) | 1;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t end = text.find_first_of(separators);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

std::optional<double> plain_number(std::string_view text) {
  text = trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<bool> plain_boolean(std::string_view text) {
  const std::string word = folded(text);
  if (word == "0" || word == "false" || word == "no" || word == "n" || word == "f" || word == "0.0") return false;
  if (word == "1" || word == "true" || word == "yes" || word == "y" || word == "t" || word == "1.0") return true;
  return std::nullopt;
}

std::string with_commas(uint64_t count) {
  std::string text = std::to_string(count);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(static_cast<size_t>(at), ",");
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string span_in_words(int64_t span_ms) {
  const auto count_of = [&](int64_t unit_ms, std::string_view unit) {
    return counted(static_cast<uint64_t>(std::max<int64_t>(1, (span_ms + unit_ms / 2) / unit_ms)), unit);
  };
  if (span_ms < 90 * kSecondMs) return count_of(kSecondMs, "second");
  if (span_ms < 90 * kMinuteMs) return count_of(kMinuteMs, "minute");
  if (span_ms < 36 * kHourMs && span_ms != kDayMs) return count_of(kHourMs, "hour");
  return count_of(kDayMs, "day");
}

}  // namespace precedent
