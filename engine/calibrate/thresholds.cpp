#include "engine/calibrate/thresholds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/charge/answer.hpp"

namespace precedent {
namespace {

// The part of the review budget that goes to what is extreme without labels.
constexpr double kExtremeShare = 0.3;

double score_for(double share) { return -10 * std::log10(share); }

// The lowest score that keeps a budget on other charges too. False alarms come in clusters, so it leaves two standard
// errors to spare, or up to half the budget.
double score_within(const std::vector<float>& sorted, double budget) {
  const double allowed = budget * static_cast<double>(sorted.size());
  return exceeded_by(sorted, std::max(allowed / 2, allowed - 2 * std::sqrt(allowed))) + 1 / kScoreSteps;
}

class ThresholdFitter {
 public:
  ThresholdFitter(Model& model, const Holdout& holdout, const Budgets& budgets)
      : model_(model), holdout_(holdout), budgets_(budgets), genuine_(holdout.genuine.begin(), holdout.genuine.end()) {}

  Measurement run() {
    Thresholds& thresholds =
        model_.thresholds = {.review = {}, .decline = {}, .from_labels = model_.thresholds.from_labels};
    result_.measured_genuine = genuine_.size() * holdout_.genuine_stride;
    if (model_.fusion && thresholds.from_labels && !holdout_.unreported.empty())
      presume_some_unreported(*model_.fusion);
    if (model_.fusion) fit_tree_scale(false);
    if (!find_gap()) {
      if (thresholds.from_labels) presume_some_genuine();
      set_from_budgets();
    }
    result_.genuine = distribution_of(genuine_);
    result_.suspects = distribution_of(holdout_.suspects);
    if (thresholds.decline) set_for_new_cards();
    return std::move(result_);
  }

 private:
  double score_of(const Sample& sample) const {
    Signals signals = sample.signals;
    if (!holdout_.scored_by_model) signals[Signal::kRepeatedScore] = 0;
    return model_.score(signals);
  }

  std::vector<float> scores_of(std::span<const Sample> samples) const {
    return sorted_values(samples, [&](const Sample& sample) { return score_of(sample); });
  }

  std::vector<float> label_free_scores(std::span<const Sample> samples) const {
    return sorted_values(samples, [&](const Sample& sample) { return model_.label_free_score(sample.signals); });
  }

  ScoreDistribution distribution_of(std::span<const Sample> samples) const {
    return {scores_of(samples), sorted_values(samples, [](const Sample& sample) { return sample.similarity; })};
  }

  // Where only frauds are labelled, some never are, and they would fill the top of the scale. What outranks the median
  // reported fraud shows how many. They are left out of the scale only: the thresholds count them as false alarms, so
  // that the budgets hold even if this is wrong.
  float least_unreported_margin(const Fusion& fusion) const {
    constexpr size_t kEnoughFrauds = 30;
    if (!model_.thresholds.from_labels || holdout_.suspects.size() < kEnoughFrauds) return INFINITY;
    const std::vector<float> frauds =
        sorted_values(holdout_.suspects, [&](const Sample& sample) { return fusion.margin(sample.signals); });
    const std::vector<float> unlabelled = sorted_values(
        genuine_, [&](const Sample& sample) { return sample.has_label ? kMissing : fusion.margin(sample.signals); });
    const auto above =
        static_cast<double>(unlabelled.end() - std::ranges::upper_bound(unlabelled, frauds[frauds.size() / 2]));
    const double reported = static_cast<double>(frauds.size()) / static_cast<double>(holdout_.genuine_stride);
    // Trees that are wrong more often than right there show nothing.
    return above == 0 || 2 * above > reported ? INFINITY : exceeded_by(unlabelled, 2 * above);
  }

  // With `lifting`, the extreme charges that the trees pass take their places just inside the review budget, so that
  // the scale counts them.
  void fit_tree_scale(bool lifting) {
    Fusion& fusion = model_.fusion.value();
    std::vector<float> margins;
    std::vector<float> extreme;
    const float unreported_from = least_unreported_margin(fusion);
    for (const Sample& sample : genuine_) {
      if (!sample.has_label && fusion.margin(sample.signals) > unreported_from) continue;
      const bool is_extreme = lifting && model_.label_free_score(sample.signals) > model_.thresholds.extreme;
      (is_extreme ? extreme : margins).push_back(fusion.margin(sample.signals));
    }
    std::ranges::sort(margins);
    std::ranges::sort(extreme);
    const auto count = static_cast<double>(extreme.size());
    const double room = budgets_.review * static_cast<double>(genuine_.size()) - count;
    for (size_t i = 0; i < extreme.size() && !margins.empty(); ++i)
      extreme[i] = std::max(extreme[i], exceeded_by(margins, room * (1 - static_cast<double>(i) / count / 3)));
    margins.insert(margins.end(), extreme.begin(), extreme.end());
    std::ranges::sort(margins);
    if (!holdout_.hides_fraud) {
      fusion.scale = fit_curve(margins, {.measured_share = measured_share(margins.size(), 0), .max_slope = 4});
      return;
    }
    // These trees were taught that the top is fraud, so their margins cannot show how much of it is. They only put the
    // charges in order, and each rank gets the surprise that the formula has there.
    constexpr float kSlopeBeyondTheTop = 0.5;  // Nothing measures it, so it is gentle.
    const std::vector<float> suspicions =
        sorted_values(genuine_, [](const Sample& sample) { return sample.signals[Signal::kSuspicion]; });
    fusion.scale =
        fit_curve_by_rank(margins, [&](size_t rank) { return model_.scale(suspicions[rank]); }, kSlopeBeyondTheTop);
  }

  bool find_gap() {
    const ScoreDistribution own = distribution_of(genuine_);
    const ScoreDistribution other = distribution_of(holdout_.suspects);
    result_.has_gap = !other.scores.empty() && other.scores.front() > own.scores.back();
    if (!result_.has_gap) return false;
    // A new card's charges belong on the genuine side, unless they would close the gap.
    float highest = own.scores.back();
    if (const std::vector<float> early = scores_of(holdout_.early);
        !early.empty() && early.back() < other.scores.front())
      highest = std::max(highest, early.back());
    double middle = std::midpoint<double>(highest, other.scores.front());
    if (model_.similarity_only && !own.similarities.empty() && !other.similarities.empty())
      middle =
          precedent::score_of(model_.scale(1 - std::midpoint(own.similarities.front(), other.similarities.back())));
    Thresholds& thresholds = model_.thresholds;
    thresholds.review = thresholds.decline = middle;
    thresholds.extreme =
        std::max(thresholds.extreme, precedent::score_of(model_.scale(holdout_.highest_suspicion)) + kMostLift);

    return true;
  }

  // Counts part of a charge as genuine. Parts add up in `owed` until they make a whole one.
  void add_part(const Sample& sample, double part, double& owed) {
    owed += part;
    genuine_.insert(genuine_.end(), static_cast<size_t>(owed), sample);
    owed -= std::floor(owed);
  }

  // A single fraud that is not reported yet would use up a small history's whole decline budget. Where some are known
  // to be missing, charges stay among the genuine ones in proportion to their chance of being so.
  void presume_some_unreported(const Fusion& fusion) {
    std::vector<std::pair<double, const Sample*>> by_odds;
    genuine_.clear();
    for (const Sample& sample : holdout_.genuine) {
      const auto share = holdout_.unreported.find(floor_div(sample.time_ms, kDayMs));
      const bool in_doubt = share != holdout_.unreported.end() && fusion.was_fitted_on(sample.signals);
      by_odds.emplace_back(in_doubt ? share->second * std::exp(fusion.margin(sample.signals)) : 0, &sample);
    }
    std::ranges::sort(by_odds, std::greater<>());
    double owed = 0.5;
    for (const auto& [odds, sample] : by_odds) {
      add_part(*sample, 1 / (1 + odds), owed);
    }
  }

  // Whatever declined these charges declined some genuine ones too, which are missing from the top of the genuine
  // scores. It went by what could be seen of a charge, so the chance of fraud that is learned from the others holds for
  // them. They join the genuine ones in proportion to their chance of being so.
  void presume_some_genuine() {
    const double alert = score_for(budgets_.review);
    const auto alerts_in = [&](std::span<const Sample> samples) {
      return static_cast<double>(
          std::ranges::count_if(samples, [&](const Sample& sample) { return score_of(sample) > alert; }));
    };
    const double false_alerts = alerts_in(genuine_);
    const double false_share = (false_alerts + 1) / (false_alerts + alerts_in(holdout_.suspects) + 1);
    std::vector<std::pair<double, const Sample*>> by_score;
    for (const Sample& sample : holdout_.unknown) by_score.emplace_back(score_of(sample), &sample);
    std::ranges::sort(by_score, std::greater<>());
    const double stride = static_cast<double>(holdout_.unknown_stride) / static_cast<double>(holdout_.genuine_stride);
    const size_t known = genuine_.size();
    double owed = 0.5;
    for (const auto& [score, sample] : by_score) {
      const bool by_trees = model_.fusion && model_.fusion->was_fitted_on(sample->signals);
      const double chance = by_trees        ? 1 / (1 + std::exp(model_.fusion->margin(sample->signals)))
                            : score > alert ? false_share
                                            : 1;
      add_part(*sample, stride * chance, owed);
    }
    result_.presumed_genuine = (genuine_.size() - known) * holdout_.genuine_stride;
  }

  void set_from_budgets() {
    Thresholds& thresholds = model_.thresholds;
    const double review = score_for(budgets_.review);
    thresholds.extreme = review;
    if (model_.fusion) {
      const double allowed = kExtremeShare * budgets_.review * static_cast<double>(genuine_.size());
      thresholds.extreme = std::max<double>(review, exceeded_by(label_free_scores(genuine_), allowed));
      fit_tree_scale(true);
    }
    thresholds.review = review;
    if (model_.fusion) {
      // The extreme ones are reviewed wherever the threshold is.
      const auto or_extreme = [&](const Sample& sample) {
        return model_.label_free_score(sample.signals) > thresholds.extreme ? INFINITY : score_of(sample);
      };
      thresholds.review =
          std::clamp(score_within(sorted_values(genuine_, or_extreme), budgets_.review), review, review + kMostLift);
    }
    if (result_.measured_genuine < Budgets::charges_needed(budgets_.decline)) return;
    thresholds.decline = score_for(budgets_.decline);
    // Without labels, the top of the genuine scores is mostly fraud.
    if (thresholds.from_labels)
      thresholds.decline = std::max({score_for(budgets_.decline), thresholds.review.value_or(0),
                                     score_within(scores_of(genuine_), budgets_.decline)});
  }

  void set_for_new_cards() {
    std::vector<float> scores;
    for (const std::span<const Sample> samples : {holdout_.genuine, holdout_.early}) {
      for (const Sample& sample : samples) {
        if (is_on_new_card(sample.signals)) scores.push_back(static_cast<float>(score_of(sample)));
      }
    }
    std::ranges::sort(scores);
    const double budget = budgets_.decline + (model_.thresholds.from_labels ? 0 : budgets_.fraud_share);
    if (!scores.empty())
      model_.thresholds.new_card = std::max(model_.thresholds.decline.value_or(0), score_within(scores, budget));
  }

  Model& model_;
  const Holdout& holdout_;
  const Budgets& budgets_;
  std::vector<Sample> genuine_;  // With those that are presumed so.
  Measurement result_;
};

}  // namespace

size_t Budgets::charges_needed(double budget) { return static_cast<size_t>(std::llround(10 / budget)); }

double ScoreDistribution::share_above(double score) const {
  if (scores.empty()) return 0;
  const auto above = std::ranges::upper_bound(scores, static_cast<float>(score));
  return static_cast<double>(scores.end() - above) / static_cast<double>(scores.size());
}

Measurement set_thresholds(Model& model, const Holdout& holdout, const Budgets& budgets) {
  return ThresholdFitter(model, holdout, budgets).run();
}

}  // namespace precedent
