#include "engine/charge/redaction.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "engine/base/function_ref.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {
namespace {

constexpr size_t kShortestCard = 12;
constexpr size_t kLongestCard = 19;
constexpr size_t kNowhere = std::string_view::npos;

bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

bool has_digits_for_a_card(std::string_view text) {
  return text.size() >= kShortestCard && static_cast<size_t>(std::ranges::count_if(text, is_digit)) >= kShortestCard;
}

// Digits that only a little punctuation or space divides, each with its place in the text.
struct Number {
  std::string digits;
  std::vector<size_t> places;
};

// `joins` is given a gap, and the length of the group of digits after it.
std::vector<Number> long_numbers(std::string_view text, bool (*joins)(std::string_view, size_t)) {
  if (!has_digits_for_a_card(text)) return {};
  std::vector<Number> numbers;
  for (size_t at = 0, gap = 0; at < text.size(); ++at) {
    if (!is_digit(text[at])) continue;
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

// Dates, times and prices have short groups, which only spaces and dashes join.
bool is_likely_separator(std::string_view gap, size_t group) {
  return gap.find_first_not_of(" -") == kNowhere || (group >= 3 && is_separator(gap, group));
}

void mask(std::string& text, size_t first, size_t last) {
  text.replace(first, last + 1 - first, last + 1 - first, '*');
}

// Track 1 has ^NAME^ and digits after the number, and track 2 has = or D and at least an expiry and a service code.
bool starts_track_data(std::string_view rest) {
  if (rest.starts_with('^')) return rest.find('^', 1) != kNowhere;
  return rest.size() >= 8 && (rest[0] == '=' || rest[0] == 'D') && all_digits(rest.substr(1, 7));
}

// From a card number's first digit to the end of the track that it starts.
void mask_track_data(std::string& text) {
  for (const Number& number : long_numbers(text, [](std::string_view /*gap*/, size_t /*group*/) { return false; })) {
    const size_t end = number.places.back() + 1;
    if (number.digits.size() > kLongestCard || !starts_track_data(std::string_view(text).substr(end))) continue;
    const size_t data = text[end] == '^' ? text.find('^', end + 1) : end;
    // A D is also a hexadecimal digit of any id, where more letters follow.
    const size_t stop = std::min(text.find_first_not_of("0123456789", data + 1), text.size());
    if (text[end] == 'D' && stop < text.size() && is_letter(text[stop]) && text[stop] != 'F') continue;
    mask(text, number.places.front(), stop - 1);
  }
}

// The digits after "cvv" and its like.
void mask_security_codes(std::string& text) {
  if (std::ranges::count_if(text, is_digit) < 3) return;
  std::string lower = text;
  for (char& letter : lower) letter = is_letter(letter) ? static_cast<char>(letter | 0x20) : letter;
  for (const std::string_view word : {"cvv2", "cvc2", "cvv", "cvc", "csc", "security code"}) {
    for (size_t at = lower.find(word); at != kNowhere; at = lower.find(word, at + 1)) {
      size_t first = lower.find_first_not_of(" :=#-\"'", at + word.size());
      if (first == kNowhere || (at > 0 && is_letter(lower[at - 1]))) continue;
      if (lower.compare(first, 3, "is ") == 0) first += 3;
      const size_t end = std::min(lower.find_first_not_of("0123456789", first), lower.size());
      if (end - first == 3 || end - first == 4) mask(text, first, end - 1);
    }
  }
}

bool passes_luhn(std::string_view digits) {
  int sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int value = (digits[digits.size() - 1 - i] - '0') << (i % 2);
    sum += value / 10 + value % 10;
  }
  return sum % 10 == 0;
}

// Where the card is a token, its number is not known. In a descriptor, one that would pass as a card's is taken to be
// it.
void mask_valid_numbers(std::string& text) {
  for (const Number& number : long_numbers(text, is_likely_separator)) {
    const std::string& digits = number.digits;
    if (digits.size() >= 14 && digits.size() <= kLongestCard && digits[0] >= '2' && digits[0] <= '6' &&
        passes_luhn(digits))
      mask(text, number.places.front(), number.places.back());
  }
}

// Gives the length of the card's number if these digits start with it, and otherwise zero.
using CardMatcher = FunctionRef<size_t(std::string_view digits)>;

bool mask_own_number(std::string& text, CardMatcher matches) {
  bool found = false;
  for (const Number& number : long_numbers(text, is_separator)) {
    for (size_t at = 0; at + kShortestCard <= number.digits.size(); ++at) {
      const size_t length = matches(std::string_view(number.digits).substr(at));
      if (length > 0) mask(text, number.places[at], number.places[at + length - 1]);
      found = found || length > 0;
    }
  }
  return found;
}

bool is_among(std::string_view word, std::string_view words) {
  const std::vector<std::string_view> known = split(words, " ");
  return std::ranges::find(known, word) != known.end();
}

// "Card CVV 2" and "card_cvv2" are both "cvv".
std::string stem_of(std::string_view attribute) {
  std::string stem(attribute);
  std::erase_if(stem, [](char letter) { return !is_letter(letter); });
  for (const std::string_view prefix : {"credit", "payment", "card", "cc", "raw", "full"}) {
    if (stem.starts_with(prefix) && stem.size() > prefix.size() + 2 && stem[prefix.size()] != 'n')
      stem.erase(0, prefix.size());
  }
  for (const std::string_view suffix : {"value", "data"}) {
    if (stem.ends_with(suffix)) stem.resize(stem.size() - suffix.size());
  }
  return stem;
}

bool names_a_code(std::string_view stem) {
  return is_among(stem,
                  "cvv cvc csc cvn cav icvv dcvv cvvcode cvccode cvvnumber securitycode verificationcode pinblock");
}

bool names_card_data(std::string_view stem) {
  return is_among(
      stem, "pan cardnumber ccnumber cardno cardnum ccnum ccno primaryaccountnumber track trackequivalent magstripe");
}

// The name alone does not settle it: `cvv` may be "match", and `track` a song.
bool is_secret(std::string_view attribute, std::string_view value) {
  if (std::ranges::count_if(value, is_digit) < 2) return false;
  const std::string stem = stem_of(attribute);
  return names_a_code(stem) || (names_card_data(stem) && has_digits_for_a_card(value));
}

void redact_with(Charge& charge, Hmac& keyed, CardMatcher matches) {
  std::string id = has_digits_for_a_card(charge.id) ? charge.id : "";
  mask_track_data(id);
  if (mask_own_number(id, matches) || (!id.empty() && id != charge.id)) charge.id = masked_id(charge.id, keyed);
  std::erase_if(charge.attributes, [](const auto& named) { return is_secret(named.first, named.second); });
  const auto mask_all = [&](std::string& text) {
    if (!has_digits_for_a_card(text)) return false;
    mask_track_data(text);
    return mask_own_number(text, matches);
  };
  for (const auto& [name, member] : kTextFields) mask_all(charge.*member);
  mask_valid_numbers(charge.merchant_name);
  for (auto& [name, value] : charge.attributes) {
    mask_all(value);
    mask_security_codes(value);
  }
  // An attribute's name is the sender's text too.
  std::erase_if(charge.attributes, [&](const auto& named) {
    std::string name = has_digits_for_a_card(named.first) ? named.first : "";
    return mask_all(name);
  });
}

}  // namespace

std::string without_card_numbers(std::string_view text) {
  std::string masked(text);
  for (const Number& number : long_numbers(text, is_likely_separator))
    mask(masked, number.places.front(), number.places.back());
  return masked;
}

std::string redacted_note(std::string_view note) {
  std::string text = normalised(note, LineBreaks::kKeep);
  mask_track_data(text);
  mask_security_codes(text);
  return without_card_numbers(text);
}

std::string masked_id(std::string_view id, Hmac& keyed) {
  constexpr size_t kLongestStart = 64;
  constexpr size_t kHashBytes = 12;
  const std::vector<Number> numbers = long_numbers(id, is_separator);
  if (numbers.empty()) return "";
  // What follows the number could be the rest of a track.
  std::string masked(id.substr(0, numbers.front().places.front()));
  if (masked.size() > kLongestStart) masked.clear();
  masked += "masked-";
  // In letters, so that the result has no long number, and stays as it is when it is sent back.
  const Digest digest = keyed(std::string("\xff").append(id));
  for (const uint8_t byte : std::span(digest).first(kHashBytes)) {
    masked += static_cast<char>('a' + (byte >> 4));
    masked += static_cast<char>('a' + (byte & 15));
  }
  return masked;
}

void redact(Charge& charge, std::string_view card, Hmac& keyed) {
  const bool is_number = is_card_number(card);
  redact_with(charge, keyed,
              [&](std::string_view digits) { return is_number && digits.starts_with(card) ? card.size() : 0; });
}

void redact_stored(Charge& charge, Hmac& keyed) {
  redact_with(charge, keyed, [&](std::string_view digits) -> size_t {
    for (size_t length = kShortestCard; length <= std::min(digits.size(), kLongestCard); ++length) {
      if (CardKey::of_exactly(digits.substr(0, length), keyed) == charge.card) return length;
    }
    return 0;
  });
}

void redact_stored(Record& record, Hmac& keyed) {
  redact_stored(record.charge, keyed);
  for (std::vector<FollowUp>* list : {&record.follow_ups, &record.awaited}) {
    for (FollowUp& follow_up : *list) {
      follow_up.note = redacted_note(follow_up.note);
      follow_up.by = without_card_numbers(follow_up.by);
    }
  }
}

}  // namespace precedent
