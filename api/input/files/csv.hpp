#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace precedent {

inline constexpr size_t kMaxRowBytes = size_t{1} << 20;
inline constexpr size_t kMaxColumns = 4096;

// Splits delimited text into rows. It is given the text from the start of a row, and does not keep it.
class CsvSplitter {
 public:
  explicit CsvSplitter(char separator);

  struct Split {
    size_t bytes = 0;  // With the line ending. Zero if the text ends before the row does.
    size_t lines = 0;
    bool open_quote = false;
    bool stray_quote = false;  // Text follows a closing quote.
  };

  // `final` says that no more text will come. The cells last until the next call.
  Split split(std::string_view text, bool final, std::vector<std::string_view>& cells);

 private:
  size_t read_quoted(std::string_view text, size_t at, Split& result, std::vector<std::string_view>& cells);

  char separator_;
  std::array<bool, 256> ends_cell_{};
  std::deque<std::string> unescaped_;
};

// Appends a cell as it is, quoted if need be.
void append_csv_cell(std::string& out, std::string_view text);

// Appends a cell that no spreadsheet will run: text that starts like a formula gets an apostrophe first.
void append_csv_text(std::string& out, std::string_view text);

// Takes that apostrophe off again.
std::string_view without_formula_guard(std::string_view cell);

}  // namespace precedent
