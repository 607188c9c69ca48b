#include "api/input/files/csv.hpp"

#include <algorithm>

#include "api/input/fields/number.hpp"

namespace precedent {
namespace {

constexpr size_t kNone = std::string_view::npos;

size_t count_lines(std::string_view text) {
  size_t lines = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    lines += static_cast<size_t>(text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with('\n')));
  }
  return lines;
}

// Apostrophes are looked through, so that guarding and unguarding is lossless.
bool starts_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of("' ");
  return first != kNone && std::string_view("=+-@\t\r\n").find(text[first]) != kNone;
}

}  // namespace

CsvSplitter::CsvSplitter(char separator) : separator_(separator) {
  for (const char end : {separator, '\r', '\n'}) ends_cell_[static_cast<unsigned char>(end)] = true;
}

// Returns the position after the closing quote, or kNone.
size_t CsvSplitter::read_quoted(std::string_view text, size_t at, Split& result, std::vector<std::string_view>& cells) {
  size_t close = text.find('"', at);
  bool doubled = false;
  for (; close != kNone && text.substr(close + 1).starts_with('"'); doubled = true) close = text.find('"', close + 2);
  if (close == kNone) return kNone;
  std::string_view cell = text.substr(at, close - at);
  result.lines += count_lines(cell);
  if (doubled) {
    std::string& plain = unescaped_.emplace_back();
    for (size_t i = 0; i < cell.size(); i += cell[i] == '"' ? 2 : 1) plain += cell[i];
    cell = plain;
  }
  cells.push_back(cell);
  return close + 1;
}

CsvSplitter::Split CsvSplitter::split(std::string_view text, bool final, std::vector<std::string_view>& cells) {
  cells.clear();
  unescaped_.clear();
  Split result{.lines = 1};
  for (size_t at = 0;; ++at) {
    while (at < text.size() && text[at] == ' ') ++at;
    const bool quoted = at < text.size() && text[at] == '"';
    if (quoted) at = read_quoted(text, at + 1, result, cells);
    if (at == kNone) return {.open_quote = true};
    const size_t start = at;
    while (at < text.size() && !ends_cell_[static_cast<unsigned char>(text[at])]) ++at;
    const std::string_view rest = text.substr(start, at - start);
    if (!quoted) cells.push_back(rest);
    result.stray_quote = result.stray_quote || (quoted && rest.find_first_not_of(' ') != kNone);
    // The last byte could be half of a line ending, or of a doubled quote.
    if (!final && at + 1 >= text.size()) return {};
    if (at < text.size() && text[at] == separator_) continue;
    result.bytes = std::min(text.size(), at + (text.substr(at).starts_with("\r\n") ? 2 : 1));
    return result;
  }
}

void append_csv_cell(std::string& out, std::string_view text) {
  // Other separators are quoted too, or a spreadsheet in another locale would start a new cell there.
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
  };
  if (std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += '"';
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  out += '"';
}

void append_csv_text(std::string& out, std::string_view text) {
  const bool is_number = text.starts_with('-') && text.find_first_not_of("0123456789.,", 1) == kNone;
  if (!starts_like_formula(text) || is_number) return append_csv_cell(out, text);
  append_csv_cell(out, "'" + std::string(text));
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && starts_like_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace precedent
