#include "api/input/files/card_list.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "api/input/fields/values.hpp"
#include "api/input/files/csv.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {
namespace {

constexpr size_t kMaxListBytes = size_t{64} << 20;

class CardLines {
 public:
  explicit CardLines(FunctionRef<bool(std::string_view)> is_held) : is_held_(is_held) {}

  // Empty for a line that has no card. Throws FieldError.
  std::string card_in(std::string_view line) {
    if (trim(line).empty()) return "";
    if (!column_ && (is_held_(trim(line)) || is_card_number(standard_card(line)))) return std::string(trim(line));
    const size_t first_separator = line.find_first_of(",;\t|");
    CsvSplitter splitter(separator_.value_or(first_separator == std::string_view::npos ? ',' : line[first_separator]));
    std::vector<std::string_view> cells;
    const CsvSplitter::Split split = splitter.split(line, true, cells);
    if (split.open_quote || split.stray_quote) throw FieldError("card", "has a quote out of place");
    if (const auto title = std::ranges::find_if(cells, is_title); title != cells.end() && !column_) {
      column_ = title - cells.begin();
      if (first_separator != std::string_view::npos) separator_ = line[first_separator];
      return "";
    }
    if (column_) cells = {*column_ < cells.size() ? cells[*column_] : ""};
    std::erase_if(cells, [](std::string_view cell) { return normalised(cell).empty(); });
    if (cells.empty()) return "";
    refuse_rounded(trim(line), "card");
    if (cells.size() > 1)
      throw FieldError("card", "has more than one value. Put one card on each line, or name the column card");
    const std::string card = read_card(cells.front(), "card");
    if (!is_card_number(card) && hides_a_card(card) && !is_held_(trim(cells.front())))
      throw FieldError("card", "has other text beside a card");
    return std::string(trim(cells.front()));
  }

 private:
  static bool is_title(std::string_view cell) { return name_key(cell) == "card" || name_key(cell) == "card_number"; }

  // As in ["4111111111111111"], which would be erased in vain.
  bool hides_a_card(const std::string& text) const {
    std::string digits = text;
    std::erase_if(digits, [](char letter) { return !is_digit(letter); });
    const std::vector<std::string_view> pieces = split(text, " \"'[]{}():\u201c\u201d\u2018\u2019");
    return (is_card_number(digits) && is_held_(digits)) ||
           (pieces.size() > 1 &&
            std::ranges::any_of(pieces, [&](std::string_view piece) { return !piece.empty() && is_held_(piece); }));
  }

  FunctionRef<bool(std::string_view)> is_held_;
  std::optional<size_t> column_;
  std::optional<char> separator_;
};

}  // namespace

std::vector<std::string> read_card_list(const InputFile& file, FunctionRef<bool(std::string_view)> is_held) {
  std::string text;
  try {
    for (TextSource source(file, "utf-8"); source.read(text);) {
      if (text.size() > kMaxListBytes)
        throw InputError(fmt::format("the list is longer than the limit of {} bytes", with_commas(kMaxListBytes)));
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.name(), error.what()));
  }
  std::vector<std::string> cards;
  CardLines lines(is_held);
  size_t number = 0;
  for (const std::string_view line : split(text, text.find('\n') == std::string::npos ? "\r" : "\n")) {
    ++number;
    try {
      if (line.size() > kMaxRowBytes) throw FieldError("card", "is on a line that is too long");
      if (std::string card = lines.card_in(trim(line).empty() ? "" : line.substr(0, line.find_last_not_of('\r') + 1));
          !card.empty())
        cards.push_back(std::move(card));
    } catch (const FieldError& error) {
      throw InputError(fmt::format("{}:{}: {}. Nothing was erased", file.name(), number, error.what()));
    }
  }
  return cards;
}

}  // namespace precedent
