#include "api/offline/compare/comparison_report.hpp"

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/json.hpp"
#include "api/input/fields/names.hpp"
#include "api/offline/report/html.hpp"
#include "api/offline/report/text_table.hpp"

namespace precedent {
namespace {

Json result_json(const Comparison::Result& result) {
  return {{"encoder", result.encoder},
          {"embedder", result.embedder.empty() ? Json() : Json(result.embedder)},
          {"model", result.model},
          {"score", result.mean()},
          {"spread", result.spread()},
          {"folds", result.scores},
          {"seconds", std::round(result.seconds * 100) / 100}};
}

// Writes each part in all three forms at once, so that they agree.
class ComparisonWriter {
 public:
  ComparisonWriter(const Study& study, const std::string& target) : metric_(study.is_regression() ? "R²" : "accuracy") {
    json_ = {{"target", target},
             {"task", study.is_regression() ? "regression" : "classification"},
             {"metric", study.is_regression() ? "r2" : "accuracy"},
             {"rows", study.rows.size()},
             {"left_out", Json::array()}};
    say(fmt::format(
        "Predicting {} from {} columns of {} rows. Each figure is {}, with its standard deviation between folds.",
        printable(target), study.inputs.size(), with_commas(study.rows.size()), metric_));
    for (const auto& [column, why] : study.left_out) {
      const std::string& name = study.sheet.columns[column].name;
      if (name_key(name) == name_key(target)) continue;
      json_["left_out"].push_back({{"column", name}, {"reason", why}});
      say(on_one_line(fmt::format("Left out {}: {}.", name, why), 300));
    }
  }

  void add_results(const std::vector<Comparison::Result>& results) {
    Cells rows{{"encoder", "embedder", "model", metric_, "±", "seconds"}};
    std::vector<html::Bar> bars;
    for (const Comparison::Result& result : results) {
      json_["results"].push_back(result_json(result));
      rows.push_back({result.encoder, printable(result.embedder), result.model, figure(result.mean()),
                      figure(result.spread()), fmt::format("{:.1f}", result.seconds)});
      bars.push_back(
          {fmt::format("{}{}, {}", result.encoder,
                       result.embedder.empty() ? "" : " (" + printable(result.embedder, 16) + ")", result.model),
           result.mean(), result.spread()});
    }
    section("Results", rows, "lll", html::bar_chart({metric_, 0, 1, 0.1}, bars));
  }

  void add_ranking(const std::vector<std::pair<std::string, Comparison::Result>>& ranked) {
    Cells rows{{"template", "embedder", metric_, "±"}};
    for (const auto& [wording, result] : ranked) {
      json_["templates"].emplace_back(result_json(result))["template"] = wording;
      rows.push_back(
          {on_one_line(wording, 70), printable(result.embedder), figure(result.mean()), figure(result.spread())});
    }
    section("Templates, with the linear model", rows, "ll");
  }

  void add_search(const SearchResult& searched) {
    Cells rows{{"column", "in the template", "adds"}};
    json_["search"]["template"] = searched.wording;
    for (const SearchResult::Effect& effect : searched.effects) {
      json_["search"]["columns"].push_back({{"column", effect.column}, {"kept", effect.kept}, {"adds", effect.change}});
      rows.push_back({printable(effect.column), effect.kept ? "yes" : "no", fmt::format("{:+.4f}", effect.change)});
    }
    section("What each column adds to the searched template", rows, "ll");
    say("Each fold searched its own training rows. On all rows the search gives:");
    say(on_one_line(searched.wording, SIZE_MAX));
  }

  Report finish() const { return {json_.dump(2) + "\n", text_, html::page("Encodings compared", html_)}; }

 private:
  static std::string figure(double value) { return fmt::format("{:.3f}", value); }

  void say(const std::string& sentence) {
    text_ += sentence + "\n";
    html_ += html::paragraph(sentence);
  }

  void section(std::string_view title, const Cells& rows, std::string_view alignment, const std::string& chart = "") {
    text_ += fmt::format("\n{}:\n{}\n", title, text_table(rows, alignment));
    html_ += html::heading(title) + chart + html::table(rows);
  }

  std::string metric_;
  Json json_;
  std::string text_;
  std::string html_;
};

}  // namespace

Report report_on(const Study& study, const std::string& target, const Comparison& comparison) {
  ComparisonWriter writer(study, target);
  writer.add_results(comparison.results);
  if (!comparison.ranked_wordings.empty()) writer.add_ranking(comparison.ranked_wordings);
  if (comparison.searched) writer.add_search(*comparison.searched);
  return writer.finish();
}

}  // namespace precedent
