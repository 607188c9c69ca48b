#include "api/offline/evaluate/evaluation_figures.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "engine/base/text.hpp"

namespace precedent {
namespace {

Json to_json(const OperatingPoint& point) {
  return {{"threshold", point.threshold},
          {"false_alarms", point.false_alarms},
          {"recall", point.recall},
          {"money_caught", point.money},
          {"precision", point.precision},
          {"alerts_a_day", point.alerts_a_day},
          {"charges_lost_before_alert", point.lost_before_alert}};
}

Json to_json(Period period) { return {{"from", to_iso(period.from_ms)}, {"until", to_iso(period.until_ms)}}; }

Json histogram_of(const Evaluation& evaluation, const Ranking& ranking) {
  constexpr double kBinWidth = 2;
  constexpr size_t kBins = 35;
  std::vector<size_t> genuine(kBins);
  std::vector<size_t> fraud(kBins);
  for (size_t i = 0; i < evaluation.trials.size(); ++i) {
    ++(evaluation.trials[i].fraud
           ? fraud
           : genuine)[static_cast<size_t>(std::min<double>(ranking.scores()[i] / kBinWidth, kBins - 1))];
  }
  return {{"bin_width", kBinWidth}, {"genuine", genuine}, {"fraud", fraud}};
}

Json kinds_of(const Evaluation& evaluation, const Ranking& ranking) {
  constexpr size_t kEarlyCharges = 3;
  struct ScoreHistogram {
    size_t charges = 0, frauds = 0, at_20 = 0, at_30 = 0;
    std::map<std::string, std::pair<size_t, bool>> incidents;  // Charges seen, and whether an early one reached 20.
  };
  std::map<std::string, ScoreHistogram> histograms;
  for (size_t i = 0; i < evaluation.kinds.size(); ++i) {
    ScoreHistogram& histogram = histograms[evaluation.kinds[i]];
    const double score = ranking.scores()[i];
    ++histogram.charges;
    histogram.frauds += static_cast<size_t>(evaluation.trials[i].fraud);
    histogram.at_20 += static_cast<size_t>(score >= 20);
    histogram.at_30 += static_cast<size_t>(score >= 30);
    if (evaluation.incidents.empty() || !evaluation.trials[i].fraud) continue;
    auto& [seen, caught] = histogram.incidents[evaluation.incidents[i]];
    caught = (++seen <= kEarlyCharges && score >= 20) || caught;
  }
  Json kinds = Json::array();
  for (const auto& [name, histogram] : histograms) {
    const auto share = [](auto part, size_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
    const auto caught =
        std::ranges::count_if(histogram.incidents, [](const auto& named) { return named.second.second; });
    kinds.push_back({{"kind", name},
                     {"charges", histogram.charges},
                     {"frauds", histogram.frauds},
                     {"reach_20", share(histogram.at_20, histogram.charges)},
                     {"reach_30", share(histogram.at_30, histogram.charges)},
                     {"incidents", histogram.incidents.size()},
                     {"reach_20_by_third_charge",
                      histogram.incidents.empty() ? Json() : Json(share(caught, histogram.incidents.size()))}});
  }
  return kinds;
}

Json to_json(const Evaluation& evaluation, const Detector& detector) {
  const Ranking& ranking = detector.ranking;
  Json json{{"name", detector.name},
            {"average_precision", ranking.average_precision()},
            {"average_precision_interval", ranking.average_precision_interval()},
            {"roc_area", ranking.roc_area()},
            {"card_precision_at_100", ranking.card_precision(100)}};
  for (const double budget : {0.0001, 0.001, 0.005, 0.01, 0.05}) {
    Json point{{"budget", budget}};
    point.update(to_json(ranking.at_false_alarms(budget)));
    json["at_false_alarms"].push_back(point);
  }
  json["precision_recall"] = ranking.precision_recall();
  if (!detector.thresholds) return json;
  for (const double score : {10, 15, 20, 25, 30, 35, 40, 50})
    json["at_scores"].push_back(to_json(ranking.at_threshold(score)));
  json["thresholds"] = Json::object();
  if (detector.thresholds->review) json["thresholds"]["review"] = *detector.thresholds->review;
  if (detector.thresholds->decline) json["thresholds"]["decline"] = *detector.thresholds->decline;
  json["histogram"] = histogram_of(evaluation, ranking);
  json["average_precision_without"] = detector.without;
  json["kinds"] = kinds_of(evaluation, ranking);
  return json;
}

}  // namespace

Json figures_of(const Evaluation& evaluation) {
  Json json{{"calibration", to_json(evaluation.calibration)},
            {"test", to_json(evaluation.test)},
            {"label_delay_days", in_days(evaluation.label_delay_ms)},
            {"charges", evaluation.trials.size()},
            {"frauds", std::ranges::count(evaluation.trials, true, &Trial::fraud)},
            {"notes", evaluation.notes}};
  for (const Detector& detector : evaluation.detectors) json["detectors"].push_back(to_json(evaluation, detector));
  return json;
}

}  // namespace precedent
