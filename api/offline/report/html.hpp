#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The parts of a self-contained report. Every text parameter is escaped; only `body` is taken as markup.
namespace precedent::html {

std::string escaped(std::string_view text);
std::string page(std::string_view title, std::string_view body);
std::string heading(std::string_view text);
std::string paragraph(std::string_view text);

// The first row is the header.
std::string table(const std::vector<std::vector<std::string>>& rows);

struct Series {
  std::string name;
  std::vector<std::pair<double, double>> points;
};

struct Axis {
  std::string title;
  double least = 0;
  double most = 1;
  double step = 0.2;
};

std::string line_chart(const Axis& x, const Axis& y, const std::vector<Series>& lines,
                       const std::vector<std::pair<std::string, double>>& markers = {});

struct Bar {
  std::string name;
  double value = 0;
  double spread = 0;  // Drawn either side of the bar's end.
};

std::string bar_chart(const Axis& axis, const std::vector<Bar>& bars);

}  // namespace precedent::html
