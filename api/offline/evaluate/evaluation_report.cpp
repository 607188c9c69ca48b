#include "api/offline/evaluate/evaluation_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/names.hpp"
#include "api/offline/evaluate/evaluation_figures.hpp"
#include "api/offline/report/html.hpp"
#include "api/offline/report/text_table.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

std::string decimals(double number, int places) { return fmt::format("{:.{}f}", number, places); }

std::string scope(const Json& figures) {
  const auto day = [&](const char* period, const char* end) {
    return figures[period][end].get<std::string>().substr(0, 10);
  };
  std::string text = fmt::format(
      "Calibrated from {} until {}, with labels {:g} days late. Tested from {} until {}: {} charges, {} of them fraud.",
      day("calibration", "from"), day("calibration", "until"), figures["label_delay_days"].get<double>(),
      day("test", "from"), day("test", "until"), with_commas(figures["charges"]), with_commas(figures["frauds"]));
  for (const Json& note : figures["notes"]) text += " " + note.get<std::string>();
  return text;
}

Cells overview(const Json& figures) {
  Cells rows{{"detector", "avg precision", "95% interval", "recall at 0.1%", "recall at 1%", "money at 1%", "cards@100",
              "lost before alert"}};
  for (const Json& detector : figures["detectors"]) {
    const Json& interval = detector["average_precision_interval"];
    const Json& strict = detector["at_false_alarms"][1];
    const Json& usual = detector["at_false_alarms"][3];
    rows.push_back({printable(detector["name"].get<std::string>()), decimals(detector["average_precision"], 4),
                    decimals(interval[0], 3) + " to " + decimals(interval[1], 3), percent(strict["recall"]),
                    percent(usual["recall"]), percent(usual["money_caught"]),
                    decimals(detector["card_precision_at_100"], 3), decimals(usual["charges_lost_before_alert"], 2)});
  }
  return rows;
}

Cells thresholds(const Json& detector) {
  Cells rows{{"score from", "genuine flagged", "fraud caught", "money caught", "precision", "alerts a day",
              "lost before alert"}};
  for (const Json& point : detector["at_scores"]) {
    rows.push_back({decimals(point["threshold"], 0), fmt::format("{:.3f}%", 100 * point["false_alarms"].get<double>()),
                    percent(point["recall"]), percent(point["money_caught"]), percent(point["precision"]),
                    decimals(point["alerts_a_day"], 1), decimals(point["charges_lost_before_alert"], 2)});
  }
  return rows;
}

Cells kinds(const Json& detector) {
  Cells rows{{"kind", "charges", "frauds", "reach 20", "reach 30", "incidents", "reach 20 by third charge"}};
  for (const Json& kind : detector["kinds"]) {
    const Json& early = kind["reach_20_by_third_charge"];
    rows.push_back({printable(kind["kind"].get<std::string>()), with_commas(kind["charges"]),
                    with_commas(kind["frauds"]), percent(kind["reach_20"]), percent(kind["reach_30"]),
                    early.is_null() ? "" : with_commas(kind["incidents"]), early.is_null() ? "" : percent(early)});
  }
  return rows;
}

std::vector<html::Bar> gains(const Json& detector) {
  std::vector<html::Bar> bars;
  for (const auto& [group, precision] : detector["average_precision_without"].items()) {
    bars.push_back({group, detector["average_precision"].get<double>() - precision.get<double>()});
  }
  std::ranges::stable_sort(bars, std::greater<>(), &html::Bar::value);
  return bars;
}

std::string histogram_chart(const Json& detector) {
  const Json& histogram = detector["histogram"];
  const double width = histogram["bin_width"];
  std::vector<html::Series> lines;
  double tallest = 0;
  for (const char* kind : {"genuine", "fraud"}) {
    const std::vector<double> counts = histogram[kind];
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    html::Series& steps = lines.emplace_back(html::Series{kind, {}});
    for (size_t bin = 0; bin < counts.size(); ++bin) {
      tallest = std::max(tallest, 100 * counts[bin] / total);
      for (const size_t edge : {bin, bin + 1})
        steps.points.emplace_back(width * static_cast<double>(edge), 100 * counts[bin] / total);
    }
  }
  std::vector<std::pair<std::string, double>> markers;
  for (const auto& [name, score] : detector["thresholds"].items()) markers.emplace_back(name, score);
  return html::line_chart({"score (the last bin holds all higher ones)", 0, 70, 10},
                          {"% of each kind", 0, 10 * std::ceil(tallest / 10), 10}, lines, markers);
}

std::string gains_chart(const std::vector<html::Bar>& bars) {
  const double reach = std::max({bars.front().value, -bars.back().value, 0.001});
  const double step = std::pow(10, std::floor(std::log10(reach / 1.5)));
  return html::bar_chart(
      {"average precision lost without the group", step * std::floor(std::min(bars.back().value, 0.0) / step),
       step * std::ceil(std::max(bars.front().value, step) / step), step},
      bars);
}

std::string as_html(const Json& figures) {
  std::vector<html::Series> curves;
  for (const Json& detector : figures["detectors"]) curves.push_back({detector["name"], detector["precision_recall"]});
  std::string body =
      html::paragraph(scope(figures)) + html::heading("Detectors") + html::table(overview(figures)) +
      html::paragraph(
          "Recall and money are the shares caught at that false-alarm rate. The interval resamples whole cards. "
          "Lost before alert is the mean number of frauds on a defrauded card before one alerts, at 1%.") +
      html::heading("Precision and recall") + html::line_chart({"recall"}, {"precision"}, curves);
  for (const Json& detector : figures["detectors"]) {
    if (!detector.contains("at_scores")) continue;
    const std::string name = detector["name"];
    body += html::heading("The gap: " + name) + histogram_chart(detector) + html::table(thresholds(detector));
    if (!detector["kinds"].empty()) body += html::heading("By kind: " + name) + html::table(kinds(detector));
    if (!gains(detector).empty())
      body += html::heading("What each group of signals adds: " + name) + gains_chart(gains(detector));
  }
  return html::page("Precedent evaluation", body);
}

std::string as_text(const Json& figures) {
  std::string text = scope(figures) + "\n\n" + text_table(overview(figures));
  for (const Json& detector : figures["detectors"]) {
    if (!detector.contains("at_scores")) continue;
    text += fmt::format("\n{}\n{}", detector["name"].get<std::string>(), text_table(thresholds(detector)));
    if (!detector["kinds"].empty()) text += "\n" + text_table(kinds(detector));
    Cells rows{{"signals", "avg precision added"}};
    for (const html::Bar& bar : gains(detector)) rows.push_back({bar.name, fmt::format("{:+.4f}", bar.value)});
    if (rows.size() > 1) text += "\n" + text_table(rows);
  }
  return text;
}

}  // namespace

Report report_on(const Evaluation& evaluation) {
  const Json figures = figures_of(evaluation);
  return {figures.dump(2) + "\n", as_text(figures), as_html(figures)};
}

}  // namespace precedent
