#include "engine/calibrate/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/errors.hpp"

#include "engine/encode/encoder.hpp"

namespace precedent {
namespace {

struct Observed {
  Samples genuine{1 << 20};
  Samples frauds{1 << 17};
  Samples impostors{1 << 16};
};

template <class Measure>
std::vector<float> sorted_values(std::span<const Sample> samples, Measure measure) {
  std::vector<float> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) {
    if (const auto value = static_cast<float>(measure(sample)); !std::isnan(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  return values;
}

Spread spread_of(std::span<const Sample> samples, const Model& model) {
  return {sorted_values(samples, [&](const Sample& sample) { return model.score(sample.signals); }),
          sorted_values(samples, [](const Sample& sample) { return sample.similarity; })};
}

std::span<Sample> before(std::span<Sample> samples, int64_t time_ms) {
  return {samples.begin(), std::ranges::lower_bound(samples, time_ms, {}, &Sample::time_ms)};
}

// A tail is measured on no fewer than thirty charges.
double trusted_share(size_t count, double least) { return std::max(least, 30 / static_cast<double>(count)); }

class Calibrator {
 public:
  Calibrator(const Backtest& backtest, const Settings& settings, const CalibrationPlan& plan)
      : backtest_(backtest), settings_(settings), plan_(plan) {}

  Calibration run() {
    result_.period = plan_.period_in(backtest_.history);
    model_ = Model::built_in(settings_.similarity_only);
    model_.encoder = settings_.encoder.fingerprint();
    model_.settings = settings_.fingerprint();
    for (const ColumnSpec& column : settings_.encoder.columns) {
      if (!column.mean.empty()) model_.text_means[column.name] = column.mean;
    }
    survey();
    // What a charge carries forward depends on the curves, so the scale is fitted on a second pass that uses them.
    if (!settings_.similarity_only) {
      Observed first = observe(0);
      fit_terms(first.genuine.kept());
      for (Sample& sample : first.genuine.kept()) model_.weigh(sample.signals);
      fit_scale(first.genuine.kept());
    }
    constexpr size_t kImpostors = 20'000;
    Observed second = observe(labelled() ? 0 : result_.charges / kImpostors + 1);
    fit_scale(second.genuine.kept());
    measure(second);
    set_thresholds();
    return std::move(result_);
  }

 private:
  static bool is_fraud(const Record& record) { return record.final_label() == Label::kFraud; }
  bool labelled() const { return result_.frauds > 0; }

  void survey() {
    PopulationCounter counter;
    backtest_.history.each_batch(result_.period.until_ms, [&](std::span<Event> events) {
      for (const Event& event : events) {
        const bool fraud = is_fraud(event.record);
        if (!fraud) counter.add(event.record.charge, settings_.currencies);
        if (!result_.period.contains(event.record.charge.time.unix_ms)) continue;
        ++result_.charges;
        result_.frauds += static_cast<size_t>(fraud);
      }
    });
    if (result_.charges == result_.frauds) {
      throw InputError(result_.charges == 0
                           ? "there are no charges in the period to calibrate on"
                           : "every charge in the period is labelled fraud, and a scale needs genuine ones");
    }
    model_.population = counter.finish();
    if (labelled()) model_.label_delay_ms = settings_.label_delay_ms;
  }

  Observed observe(size_t impostor_every) const {
    Observed observed;
    const auto sort_out = [&](const Event& event) {
      if (event.kind != Event::Kind::kDryRun) {
        (is_fraud(event.record) ? observed.frauds : observed.genuine).add(event.record);
      } else if (event.record.answer.baseline == Baseline::kCard) {
        observed.impostors.add(event.record);
      }
    };
    backtest_.run(settings_, model_, result_.period, sort_out, impostor_every);
    return observed;
  }

  void fit_terms(std::span<const Sample> genuine) {
    constexpr size_t kChargesToBend = 5000;
    constexpr float kSteepest = 4;  // Times the built-in tail.
    for (Term& term : model_.terms) {
      const std::vector<float> values = sorted_values(genuine, [&](const Sample& s) { return s.signals[term.signal]; });
      if (values.size() < Calibration::kChargesToFit || values.front() == values.back()) continue;
      // The others are counts, flags or surprises already, or are measured on too few charges to show a bend.
      const bool bends =
          term.signal == Signal::kNovelty || term.signal == Signal::kPace || info(term.signal).group == Group::kAmount;
      term.curve = fit_curve(values, {trusted_share(values.size(), 0.03), kSteepest * term.curve.tail_slope,
                                      bends && values.size() >= kChargesToBend});
    }
  }

  void fit_scale(std::span<const Sample> genuine) {
    constexpr float kSteepest = 8;
    if (genuine.size() < Calibration::kChargesToFit) return;
    const std::vector<float> values =
        sorted_values(genuine, [](const Sample& s) { return s.signals[Signal::kSuspicion]; });
    const double max_slope = kSteepest * Model::built_in(settings_.similarity_only).scale.tail_slope;
    model_.scale = labelled() || plan_.budgets.fraud_share == 0
                       ? fit_curve(values, {.trusted_share = trusted_share(values.size(), 0), .max_slope = max_slope})
                       : fit_curve_despite(values, plan_.budgets.fraud_share, max_slope);
  }

  // Trains on the start of the period, if it has the frauds, and measures on the end, which the trees never saw. That
  // is an eighth of it, or up to a quarter where the decline budget needs more.
  void measure(Observed& observed) {
    std::span<Sample> genuine = observed.genuine.kept();
    std::span<Sample> suspects = labelled() ? observed.frauds.kept() : observed.impostors.kept();
    const float weight = static_cast<float>(observed.genuine.stride()) / static_cast<float>(observed.frauds.stride());
    const int64_t cut_ms =
        genuine[genuine.size() - 1 -
                std::clamp(Budgets::charges_needed(plan_.budgets.decline), genuine.size() / 8, genuine.size() / 4)]
            .time_ms;
    const TrainingSet earlier{before(genuine, cut_ms), before(observed.frauds.kept(), cut_ms), weight};
    if (!settings_.similarity_only && earlier.frauds.size() >= Calibration::kFraudsToTrain &&
        earlier.genuine.size() >= 3 * Calibration::kChargesToFit) {
      if (plan_.with_rival) result_.rival = train_on_signals({genuine, suspects, weight}, Inputs::kAggregates).trees();
      Fusion fusion{train_on_signals(earlier, Inputs::kAllSignals).trees(), {}};
      genuine = genuine.subspan(earlier.genuine.size());
      suspects = suspects.subspan(earlier.frauds.size());
      const std::vector<float> margins =
          sorted_values(genuine, [&](const Sample& s) { return fusion.trees.margin(s.signals); });
      fusion.scale = fit_curve(margins, {.trusted_share = trusted_share(margins.size(), 0), .max_slope = 4});
      model_.fusion = std::move(fusion);
      // The scores that these repeat were label-free ones, which the trees now replace.
      for (Sample& sample : genuine) sample.signals[Signal::kRepeatedScore] = 0;
      for (Sample& sample : suspects) sample.signals[Signal::kRepeatedScore] = 0;
    }
    result_.measured_genuine = genuine.size() * observed.genuine.stride();
    result_.genuine = spread_of(genuine, model_);
    result_.suspects = spread_of(suspects, model_);
  }

  void set_thresholds() {
    Thresholds& thresholds = model_.thresholds;
    thresholds.from_labels = labelled();
    const Spread& genuine = result_.genuine;
    const Spread& suspects = result_.suspects;
    result_.has_gap = !suspects.scores.empty() && suspects.scores.front() > genuine.scores.back();
    if (result_.has_gap) {
      double middle = std::midpoint<double>(genuine.scores.back(), suspects.scores.front());
      if (settings_.similarity_only && !genuine.similarities.empty() && !suspects.similarities.empty()) {
        middle = score_of(model_.scale(1 - std::midpoint(genuine.similarities.front(), suspects.similarities.back())));
      }
      thresholds.review = thresholds.decline = middle;
      return;
    }
    thresholds.review = -10 * std::log10(plan_.budgets.review);
    if (result_.measured_genuine >= Budgets::charges_needed(plan_.budgets.decline)) {
      thresholds.decline = -10 * std::log10(plan_.budgets.decline);
    }
  }

  const Backtest& backtest_;
  const Settings& settings_;
  const CalibrationPlan& plan_;
  Calibration result_;
  Model& model_ = result_.model;
};

}  // namespace

Period CalibrationPlan::period_in(const History& history) const {
  constexpr int64_t kLongestWarmUpMs = 30 * kDayMs;
  const int64_t end_ms = std::min(until_ms.value_or(kDistantFutureMs), history.last_ms() + 1);
  return {from_ms.value_or(history.first_ms() + std::min(kLongestWarmUpMs, (end_ms - history.first_ms()) / 4)), end_ms};
}

size_t Budgets::charges_needed(double budget) { return static_cast<size_t>(std::llround(10 / budget)); }

double Spread::share_above(double score) const {
  if (scores.empty()) return 0;
  const auto above = std::ranges::upper_bound(scores, static_cast<float>(score));
  return static_cast<double>(scores.end() - above) / static_cast<double>(scores.size());
}

std::map<std::string, std::vector<float>> text_means(const History& history, const EncoderSpec& spec,
                                                     int64_t until_ms) {
  std::map<std::string, std::vector<float>> means;
  Encoder encoder(spec);
  for (size_t column = 0; column < spec.columns.size(); ++column) {
    if (!spec.columns[column].centre) continue;
    std::vector<double> sum(spec.columns[column].size);
    double count = 0;
    history.each_batch(until_ms, [&](std::span<Event> events) {
      for (const Event& event : events) {
        const std::span<const float> embedding = encoder.embedding_of(column, event.record.charge);
        std::ranges::transform(embedding, sum, sum.begin(), std::plus<>());
        count += embedding.empty() ? 0 : 1;
      }
    });
    for (size_t i = 0; count > 0 && i < sum.size(); ++i)
      means[spec.columns[column].name].push_back(static_cast<float>(sum[i] / count));
  }
  return means;
}

Calibration calibrate(const Backtest& backtest, const Settings& settings, const CalibrationPlan& plan) {
  return Calibrator(backtest, settings, plan).run();
}

}  // namespace precedent
