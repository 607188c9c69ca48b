#include "api/input/files/layout.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "api/input/fields/names.hpp"
#include "api/input/files/csv.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

constexpr size_t kSampleRows = 200;

struct Shape {
  size_t byte = 0;
  size_t line = 0;
  size_t cells = 0;
  size_t width = 0;  // Up to the last cell with something in it.
  size_t filled = 0;
  size_t expected = 0;
};

std::vector<Shape> sample(std::string_view text, bool is_whole, char separator, std::span<const std::string> expected) {
  CsvSplitter splitter(separator);
  std::vector<std::string_view> cells;
  std::vector<Shape> shapes;
  for (size_t byte = 0, line = 1; byte < text.size() && shapes.size() < kSampleRows;) {
    const CsvSplitter::Split split = splitter.split(text.substr(byte), is_whole, cells);
    Shape shape{byte, line, cells.size()};
    for (size_t i = 0; i < std::min(cells.size(), kMaxColumns + 1); ++i) {
      if (trim(cells[i]).empty()) continue;
      shape.width = i + 1;
      ++shape.filled;
      shape.expected += static_cast<size_t>(std::ranges::find(expected, name_key(cells[i])) != expected.end());
    }
    // A first row that never ends is kept, so that reading it gives the error.
    if (split.bytes == 0 ? shapes.empty() : shape.filled > 0) shapes.push_back(shape);
    if (split.bytes == 0) break;
    byte += split.bytes;
    line += split.lines;
  }
  return shapes;
}

// The row with the most expected names or, failing that, the first that is as wide as the table.
size_t header_in(const std::vector<Shape>& shapes) {
  const auto best = std::ranges::max_element(shapes, {}, &Shape::expected);
  if (best->expected >= 2) return static_cast<size_t>(best - shapes.begin());
  std::map<size_t, size_t, std::greater<>> rows_by_width;
  for (const Shape& shape : shapes) ++rows_by_width[shape.width];
  const size_t usual = std::ranges::max_element(rows_by_width, {}, [](const auto& pair) { return pair.second; })->first;
  const auto wide =
      std::ranges::find_if(shapes, [&](const Shape& s) { return s.width >= usual && 2 * s.filled > s.width; });
  return wide == shapes.end() ? 0 : static_cast<size_t>(wide - shapes.begin());
}

}  // namespace

std::optional<Layout> find_layout(std::string_view start, bool is_whole, std::optional<char> separator,
                                  std::span<const std::string> expected) {
  std::optional<Layout> layout;
  std::tuple<size_t, size_t, size_t> best_fit;
  for (const char candidate : separator ? std::string(1, *separator) : std::string(",;\t|")) {
    const std::vector<Shape> shapes = sample(start, is_whole, candidate, expected);
    if (shapes.empty()) continue;
    const Shape& header = shapes[header_in(shapes)];
    const auto agreeing = static_cast<size_t>(std::ranges::count_if(shapes, [&](const Shape& row) {
      return header.filled > 1 && row.byte >= header.byte && row.cells >= header.width && row.width <= header.cells;
    }));
    const std::tuple fit{header.expected, agreeing, header.filled};
    if (layout && fit <= best_fit) continue;
    best_fit = fit;
    layout = {candidate, header.byte, header.line};
  }
  return layout;
}

}  // namespace precedent
