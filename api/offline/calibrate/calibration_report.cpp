#include "api/offline/calibrate/calibration_report.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "api/input/fields/clock.hpp"
#include "api/offline/report/text_table.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

std::string histogram(std::string_view title, const std::vector<float>& edges, const std::vector<float>& genuine,
                      const std::vector<float>& suspects, std::string_view suspects_name) {
  constexpr double kBarWidth = 20;
  Cells rows{{std::string(title), "genuine", "", std::string(suspects_name), ""}};
  for (size_t bin = 0; bin <= edges.size(); ++bin) {
    std::vector<std::string>& row = rows.emplace_back();
    if (bin == 0) row.push_back(fmt::format("below {:g}", edges.front()));
    if (bin > 0)
      row.push_back(bin == edges.size() ? fmt::format("{:g} and up", edges.back())
                                        : fmt::format("{:g} to {:g}", edges[bin - 1], edges[bin]));
    for (const std::vector<float>* values : {&genuine, &suspects}) {
      const auto first = bin == 0 ? values->begin() : std::ranges::lower_bound(*values, edges[bin - 1]);
      const auto end = bin == edges.size() ? values->end() : std::ranges::lower_bound(*values, edges[bin]);
      const double share = static_cast<double>(end - first) / static_cast<double>(std::max<size_t>(values->size(), 1));
      row.push_back(end == first ? "" : with_commas(static_cast<uint64_t>(end - first)));
      row.emplace_back(static_cast<size_t>(std::ceil(kBarWidth * share)), '#');
    }
  }
  return text_table(rows, "lrlrl") + "\n";
}

std::string left_out(const Calibration& found) {
  std::string out;
  if (found.ends_early) out += "Later charges are left out, because their frauds have not all been reported yet.\n";
  if (found.in_gaps > 0)
    out += fmt::format("{} more are left out, on days that have no labels at all.\n", with_commas(found.in_gaps));
  if (found.frauds > 0 && !found.uses_labels)
    out += "The period is too recent for its frauds to have all been reported, so it is taken as unlabelled.\n";
  if (found.unknown > 0) {
    out += fmt::format("{} were declined and have no label, and are fitted as neither.", with_commas(found.unknown));
    if (found.presumed_genuine > 0)
      out += fmt::format(" The thresholds take {} of the last to be genuine.", with_commas(found.presumed_genuine));
    out += "\n";
  }
  return out;
}

// Where a decision is not simply that of the score.
std::string exceptions(const Calibration& found) {
  const Thresholds& thresholds = found.model.thresholds;
  std::string out;
  if (thresholds.new_card > thresholds.decline)
    out += fmt::format("On a new card, a charge is declined only above {:.3f}.\n", thresholds.new_card.value_or(0));
  if (found.model.fusion || (thresholds.extreme < thresholds.review && !found.model.similarity_only))
    out +=
        fmt::format("A charge that the formula alone scores above {:.3f} is at least reviewed.\n", thresholds.extreme);
  return out;
}

std::string method(const Calibration& found, const Budgets& budgets) {
  const std::string planted =
      found.planted > 0 ? fmt::format(", and on {} planted among them", counted(found.planted, "charge")) : "";
  std::string trees = !found.model.fusion
                          ? ""
                          : fmt::format(
                                "Boosted trees were trained on the earlier ones{}.\nThe scale, and all that "
                                "follows, is measured on the last {} "
                                "{}, which the trees did not see.\n",
                                planted, with_commas(found.measured_genuine),
                                found.uses_labels ? "genuine charges and the frauds among them" : "charges");
  if (found.model.fusion && found.uses_labels) return trees;

  if (found.uses_labels && found.model.similarity_only) return "Similarity alone decides, as configured.\n";
  if (found.uses_labels) {
    return fmt::format(
        "That is too few to train on, so the score is the label-free one. Trees need {} frauds and {} genuine\n"
        "charges, not counting those at the end of the period, which are kept for measuring. With {} charges\n"
        "they can learn from planted incidents instead, unless the label-free score already has a gap.\n",
        Calibration::kFraudsToTrain, 3 * Calibration::kChargesToFit, with_commas(Calibration::kChargesToPlant));
  }
  return trees +
         fmt::format(
             "The tail of the score is fitted on the assumption that up to {} of them are fraud. The gap is measured\n"
             "against impostors: other cards' charges, scored on this card's memory and never learned.\n",
             percent(budgets.fraud_share));
}

std::string gap(const Calibration& found, std::string_view suspects) {
  std::string out = fmt::format("There is a gap: no genuine charge scores above {:.3f}, and no {} below {:.3f}.\n",
                                found.genuine.scores.back(), suspects, found.suspects.scores.front());
  const std::vector<float>& own = found.genuine.similarities;
  const std::vector<float>& other = found.suspects.similarities;
  if (!own.empty() && !other.empty() && other.back() < own.front()) {
    out += fmt::format("In similarity it runs from {:.3f} to {:.3f}, and its middle is {:.3f}.\n", other.back(),
                       own.front(), (other.back() + own.front()) / 2);
  }
  return out +
         fmt::format(
             "The decline threshold is the middle of the gap, a score of {:.3f}. Everything below it is approved.\n",
             found.model.thresholds.decline.value_or(0));
}

std::string overlap(const Calibration& found, const Budgets& budgets, std::string_view suspects) {
  Cells rows{{"decision", "above", "budget", found.uses_labels ? "genuine flagged" : "own charges flagged",
              fmt::format("{} caught", suspects)}};
  const auto add = [&](const char* name, std::optional<double> threshold, double budget) {
    if (!threshold) return;
    rows.push_back({name, fmt::format("{:.3f}", *threshold), percent(budget),
                    percent(found.genuine.share_above(*threshold)),
                    found.suspects.scores.empty() ? "none to try" : percent(found.suspects.share_above(*threshold))});
  };
  add("review", found.model.thresholds.review, budgets.review);
  add("decline", found.model.thresholds.decline, budgets.decline);
  const std::string_view finding = !found.suspects.scores.empty() ? "The two overlap: there is no gap"
                                   : found.uses_labels            ? "There are no frauds among them"
                                                                  : "There are no other cards to try as impostors";
  return fmt::format("{}, so the thresholds come from the false-alarm budgets.\n\n{}\n", finding, text_table(rows));
}

std::string shortfalls(const Calibration& found, const Budgets& budgets) {
  std::string out;
  const auto check = [&](std::string_view name, double budget, std::string_view consequence) {
    if (found.measured_genuine >= Budgets::charges_needed(budget)) return;
    out += fmt::format(
        "Too little data for the {} budget of {}: it needs {} genuine charges to measure on, and has {}.{}\n", name,
        percent(budget), with_commas(Budgets::charges_needed(budget)), with_commas(found.measured_genuine),
        found.has_gap ? "" : consequence);
  };
  check("review", budgets.review, " That threshold is an estimate.");
  check("decline", budgets.decline, " This model declines nothing.");
  if (found.measured_genuine < Calibration::kChargesToFit) {
    out += fmt::format("With fewer than {} charges, scores stay on the built-in scale.\n", Calibration::kChargesToFit);
  }
  return out;
}

}  // namespace

std::string describe(const Calibration& calibration, const Budgets& budgets, bool allow_unproven_declines) {
  const bool labelled = calibration.uses_labels;
  const std::string_view suspects = labelled ? "fraud" : "impostors";
  std::string out = fmt::format("Calibrated on {} charges from {} to {}, {} of them labelled fraud.\n{}\n",
                                with_commas(calibration.charges), to_iso_date(calibration.period.from_ms),
                                to_iso_date(calibration.period.until_ms - 1),
                                calibration.frauds > 0 ? with_commas(calibration.frauds) : "none",
                                left_out(calibration) + method(calibration, budgets));
  out += histogram("similarity", {0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}, calibration.genuine.similarities,
                   calibration.suspects.similarities, suspects);
  out += histogram("score", {5, 10, 15, 20, 25, 30, 40, 50}, calibration.genuine.scores, calibration.suspects.scores,
                   suspects);
  out +=
      calibration.has_gap ? gap(calibration, labelled ? "fraud" : "impostor") : overlap(calibration, budgets, suspects);
  out += exceptions(calibration) + shortfalls(calibration, budgets);
  if (!labelled && calibration.model.thresholds.decline && !allow_unproven_declines) {
    out +=
        "No real fraud stands behind this model, so it goes no further than review. To let it decline, set\n"
        "decline_without_labels = true under [score].\n";
  }
  return out;
}

std::string describe(const Tuning& tuning, const std::string& path) {
  const auto figure = [](Separation found) { return fmt::format("{:.4f} ({:.2f} sd)", found.ordered, found.width); };
  const std::string later = "from " + to_iso_date(tuning.check_from_ms);
  return fmt::format(
      "Tried {} settings. The share of pairs in which a genuine charge is more similar than {}:\n\n{}\n{} {}.\n"
      "Pass that file as --config wherever the model is used.\n\n",
      tuning.tried, tuning.against_fraud ? "a fraud" : "an impostor",
      text_table({{"", "before", "after"},
                  {"searched, until " + to_iso_date(tuning.check_from_ms), figure(tuning.searched_before),
                   figure(tuning.searched_after)},
                  {"checked, " + later, figure(tuning.checked_before), figure(tuning.checked_after)}}),
      tuning.passed_check() ? "The gain held on the later period. The tuned settings are in"
                            : "No gain held on the later period, so the original settings are kept. They are in",
      path);
}

}  // namespace precedent
