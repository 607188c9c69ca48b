#include "engine/encode/template.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

size_t find_unescaped(std::string_view text, std::string_view any_of) {
  for (size_t i = 0; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (any_of.find(text[i]) != std::string_view::npos) return i;
  }
  return text.size();
}

// Takes the text up to one of the characters, and that character.
std::string_view take_until(std::string_view& text, std::string_view any_of) {
  const std::string_view taken = text.substr(0, find_unescaped(text, any_of));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string literal(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) plain += text[i] == '\\' && i + 1 < text.size() ? text[++i] : text[i];
  return std::string(trim(plain));
}

}  // namespace

Template::Template(std::string_view text) : clauses_(1) {
  for (size_t i = 0; i < text.size(); ++i) {
    Clause& clause = clauses_.back();
    if (text[i] == '}') throw InputError("a } has no {. Write a brace that is text as \\}");
    if (text[i] == '{') {
      const size_t length = find_unescaped(text.substr(i + 1), "{}");
      if (text.substr(i + 1 + length, 1) != "}") throw InputError("a { is not closed");
      clause.slots.push_back(read_slot(text.substr(i + 1, length)));
      clause.slots.back().before = std::exchange(clause.after, "");
      i += length + 1;
    } else if (text[i] == '\\' && i + 1 < text.size()) {
      clause.after += text[++i];
    } else {
      clause.after += text[i];
      const bool ends = text[i] == ' ' && i > 0 && std::string_view(".;,").find(text[i - 1]) != std::string_view::npos;
      if (ends && !clause.slots.empty()) clauses_.emplace_back();
    }
  }
  if (columns_.empty()) throw InputError("it names no column. Write one as {name}");
}

Template::Slot Template::read_slot(std::string_view inside) {
  std::string_view head = take_until(inside, "|");
  const std::string name = name_key(literal(take_until(head, ":")));
  if (name.empty()) throw InputError("a {} names no column");
  Slot slot{.column = static_cast<size_t>(std::ranges::find(columns_, name) - columns_.begin())};
  if (slot.column == columns_.size()) columns_.push_back(name);
  if (!head.empty()) {
    if (head.size() != 3 || head[0] != '.' || !all_digits(head.substr(1, 1)) || head[2] != 'f')
      throw InputError(fmt::format("{{{}}}: write a number's format as :.0f to :.9f", name));
    slot.decimals = head[1] - '0';
  }
  while (!inside.empty()) {
    std::string_view choice = trim(take_until(inside, "|"));
    if (slot.otherwise) throw InputError(fmt::format("{{{}}}: the words for every other value must come last", name));
    if (choice.starts_with('<')) {
      const std::optional<double> bound = plain_number(take_until(choice, " ").substr(1));
      if (!bound || (!slot.bands.empty() && *bound <= slot.bands.back().first)) {
        throw InputError(fmt::format("{{{}}}: write bands in rising order, as |<10 low|<20 middling|high", name));
      }
      slot.bands.emplace_back(*bound, literal(choice));
    } else if (find_unescaped(choice, "=") < choice.size()) {
      const std::string code = folded(normalised(literal(take_until(choice, "="))));
      slot.codes.emplace_back(code, literal(choice));
    } else {
      slot.otherwise = literal(choice);
    }
  }
  return slot;
}

std::string Template::Slot::put(std::string_view value) const {
  if (!codes.empty()) {
    const auto code = std::ranges::find(codes, folded(normalised(value)), &std::pair<std::string, std::string>::first);
    if (code != codes.end()) return code->second;
  }
  if (!bands.empty() || decimals) {
    const std::optional<double> number = plain_number(value);
    if (!number) return std::string(value);
    const auto band = std::ranges::upper_bound(bands, *number, {}, &std::pair<double, std::string>::first);
    if (band != bands.end()) return band->second;
    if (decimals && !otherwise) return fmt::format("{:.{}f}", *number, *decimals);
  }
  return otherwise.value_or(std::string(value));
}

std::string Template::render(FunctionRef<std::string_view(size_t)> value) const {
  std::string text;
  bool has_value = false;
  for (const Clause& clause : clauses_) {
    const size_t start = text.size();
    const bool whole = std::ranges::all_of(clause.slots, [&](const Slot& slot) {
      const std::string_view written = trim(value(slot.column));
      text.append(slot.before).append(slot.put(written));
      return !written.empty();
    });
    text += clause.after;
    if (!whole) text.resize(start);
    has_value = has_value || (whole && !clause.slots.empty());
  }
  return has_value ? text.substr(0, text.find_last_not_of(" ,;") + 1) : "";
}

std::string Template::escaped(std::string_view text) {
  std::string out;
  for (const char letter : text)
    out.append(std::string_view("\\{}|:=").find(letter) != std::string_view::npos ? 1 : 0, '\\') += letter;
  return out;
}

}  // namespace precedent
