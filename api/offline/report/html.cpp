#include "api/offline/report/html.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

namespace precedent::html {
namespace {

constexpr std::string_view kStyle = R"(
body{font:15px/1.5 system-ui,sans-serif;color:#1c2430;max-width:980px;margin:2rem auto;padding:0 1rem}
h1{font-size:1.6rem}h2{font-size:1.15rem;margin-top:2.2rem}p{max-width:75ch}
table{border-collapse:collapse;font-variant-numeric:tabular-nums}
th,td{padding:.3rem .7rem;text-align:right;border-bottom:1px solid #dde2e8}th{vertical-align:bottom}
th:first-child,td:first-child{text-align:left;padding-left:0}
svg{width:100%;height:auto;font-size:13px}text{fill:#1c2430}.grid{stroke:#dde2e8}.mark{stroke:#1c2430})";

// Okabe and Ito's palette, which stays distinct under colour blindness.
constexpr std::array<std::string_view, 7> kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                   "#e69f00", "#56b4e9", "#555555"};

struct Scale {
  const Axis& axis;
  double from;
  double to;

  double operator()(double value) const {
    return std::lerp(from, to, std::clamp((value - axis.least) / (axis.most - axis.least), 0.0, 1.0));
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; axis.least + i * axis.step <= axis.most + 1e-9; ++i) values.push_back(axis.least + i * axis.step);
    return values;
  }
};

std::string text_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escaped(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" {}/>)", x1, y1, x2, y2, style);
}

std::string x_axis(const Scale& x, double top, double bottom) {
  std::string out = text_at((x.from + x.to) / 2, bottom + 40, "middle", x.axis.title);
  for (const double tick : x.ticks()) {
    out += line(x(tick), top, x(tick), bottom, R"(class="grid")") +
           text_at(x(tick), bottom + 18, "middle", fmt::format("{:g}", std::round(tick * 1e6) / 1e6));
  }
  return out;
}

std::string svg(double height, std::string_view label, std::string_view body) {
  return fmt::format(R"(<svg viewBox="0 0 960 {}" role="img" aria-label="{}">{}</svg>)", height, escaped(label), body);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string out;
  for (const char letter : text) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    out += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return out;
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{0}</title><style>{1}</style>
<h1>{0}</h1>
{2}</html>
)",
                     escaped(title), kStyle, body);
}

std::string heading(std::string_view text) { return "<h2>" + escaped(text) + "</h2>\n"; }
std::string paragraph(std::string_view text) { return "<p>" + escaped(text) + "</p>\n"; }

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::string out = "<table>";
  for (const std::vector<std::string>& row : rows) {
    out += "<tr>";
    for (const std::string& cell : row)
      out += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    out += "</tr>\n";
  }
  return out + "</table>\n";
}

std::string line_chart(const Axis& x, const Axis& y, const std::vector<Series>& lines,
                       const std::vector<std::pair<std::string, double>>& markers) {
  const Scale across{x, 60, 700};
  const Scale up{y, 370, 40};
  std::string out = x_axis(across, up.to, up.from) + text_at(0, 14, "start", y.title);
  for (const double tick : up.ticks()) {
    out += line(across.from, up(tick), across.to, up(tick), R"(class="grid")") +
           text_at(across.from - 8, up(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  for (const auto& [name, at] : markers) {
    out += line(across(at), up.to, across(at), up.from, R"(class="mark" stroke-dasharray="4 4")") +
           text_at(across(at), up.to - 6, "middle", name);
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string stroke =
        fmt::format(R"(stroke="{}" stroke-width="2" fill="none")", kColours[i % kColours.size()]);
    std::string points;
    for (const auto& [px, py] : lines[i].points) points += fmt::format("{:.1f},{:.1f} ", across(px), up(py));
    const double key_y = up.to + 22 * static_cast<double>(i) + 8;
    out += fmt::format(R"(<polyline points="{}" {}/>)", points, stroke) + line(720, key_y, 745, key_y, stroke) +
           text_at(752, key_y + 4, "start", lines[i].name);
  }
  return svg(420, y.title + " against " + x.title, out);
}

std::string bar_chart(const Axis& axis, const std::vector<Bar>& bars) {
  constexpr double kRow = 26;
  const Scale across{axis, 260, 880};
  const double bottom = kRow * static_cast<double>(bars.size());
  std::string out = x_axis(across, 0, bottom);
  double middle = -kRow / 2;
  for (const Bar& bar : bars) {
    middle += kRow;
    out += text_at(across.from - 10, middle + 4, "end", bar.name) +
           line(across(0), middle, across(bar.value), middle,
                fmt::format(R"(stroke="{}" stroke-width="16")", kColours[bar.value < 0 ? 1 : 0])) +
           line(across(bar.value - bar.spread), middle, across(bar.value + bar.spread), middle, R"(class="mark")") +
           text_at(across.to + 12, middle + 4, "start", fmt::format("{:.3f}", bar.value));
  }
  return svg(bottom + 50, axis.title, out);
}

}  // namespace precedent::html
