#include "api/input/fields/names.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/base/text.hpp"
#include "engine/charge/redaction.hpp"

namespace precedent {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      diagonal =
          std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

bool is_spelt_within(std::string_view letters, std::string_view word) {
  for (const char letter : word) letters.remove_prefix(letters.starts_with(letter) ? 1 : 0);
  return letters.empty();
}

// Lower is nearer. A name that holds the other, or abbreviates it as "amt" does "amount", counts as near.
size_t remoteness(const std::string& name, const std::string& other) {
  if (name.size() > 100 || other.size() > 100) return name.size() + other.size();
  const size_t edits = edit_distance(name, other);
  for (const std::string_view word : split(other, "_")) {
    if (word == name) return std::min<size_t>(edits, 1);
    if (word.size() >= 3 && word.front() == name.front() && is_spelt_within(word, name))
      return std::min<size_t>(edits, 2);
  }
  return other.find(name) != std::string::npos ? std::min<size_t>(edits, 2) : edits;
}

}  // namespace

std::string did_you_mean(std::string_view name, std::span<const std::string> known) {
  const std::string key = name_key(name);
  if (key.empty() || known.empty()) return "";
  const auto far = [&](const std::string& other) { return remoteness(key, name_key(other)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, far);
  return far(nearest) <= std::max<size_t>(2, key.size() / 3) ? ". Did you mean \"" + printable(nearest) + "\"?" : "";
}

std::string on_one_line(std::string_view text, size_t max_bytes) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (shown.size() >= max_bytes && (byte & 0xc0) != 0x80) return shown + "...";
    // C1 controls, which terminals also obey, are 0xc2 and then 0x80 to 0x9f.
    const bool wide_control = byte == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    i += static_cast<size_t>(wide_control);
    shown += byte < 0x20 || byte == 0x7f || wide_control ? ' ' : static_cast<char>(byte);
  }
  return shown;
}

std::string printable(std::string_view text, size_t max_bytes) {
  return on_one_line(without_card_numbers(text), max_bytes);
}

}  // namespace precedent
