#include "engine/calibrate/calibrate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/errors.hpp"
#include "engine/calibrate/column_survey.hpp"
#include "engine/encode/encoder.hpp"

namespace precedent {
namespace {

struct Observed {
  explicit Observed(const SignalList& list)
      : genuine(std::min(size_t{1} << 20, kMostBytes / (sizeof(Sample) + list.size() * sizeof(float)))) {}

  static constexpr size_t kMostBytes = size_t{512} << 20;

  Samples genuine;
  Samples planted{1 << 16};
  Samples frauds{1 << 17};
  Samples unknown{1 << 17};
  Samples impostors{1 << 16};
  // On new cards, and from an empty store.
  Samples early_genuine{1 << 16};
  Samples early_frauds{1 << 16};

  void add(const Event& event, bool from_empty) {
    const Record& record = event.record;
    const Truth truth = truth_of(record);
    if (event.kind == Event::Kind::kDryRun) {
      if (record.answer.baseline == Baseline::kCard) impostors.add(record);
    } else if (event.is_planted) {
      planted.add(record);
    } else if (event.is_copy || from_empty) {
      if (truth != Truth::kUnknown) (truth == Truth::kFraud ? early_frauds : early_genuine).add(record);
    } else {
      (truth == Truth::kFraud ? frauds : truth == Truth::kUnknown ? unknown : genuine).add(record);
    }
  }
};

std::span<Sample> before(std::span<Sample> samples, int64_t time_ms) {
  return {samples.begin(), std::ranges::lower_bound(samples, time_ms, {}, &Sample::time_ms)};
}

std::span<Sample> since(std::span<Sample> samples, int64_t time_ms) {
  return samples.subspan(before(samples, time_ms).size());
}

// How often to start a new card among so many charges: enough to measure on, and few enough to cost little.
size_t copy_interval(size_t charges) { return std::clamp<size_t>(charges / 300, 10, 1000); }

class Calibrator {
 public:
  Calibrator(const Backtest& backtest, const Settings& settings, const CalibrationPlan& plan)
      : backtest_(backtest), settings_(settings), plan_(plan) {}

  Calibration run() {
    const Period whole = plan_.period_in(backtest_.history);
    labelled_ = find_labelled_period(backtest_, settings_, whole.until_ms);
    const std::optional<Period> complete = plan_.complete_period_in(backtest_.history, labelled_);
    // A period that lies within one gap is simply unlabelled.
    std::erase_if(labelled_.gaps, [&](const Period& gap) {
      return gap.contains(whole.from_ms) && gap.contains(complete.value_or(whole).until_ms - 1);
    });
    result_.period = complete.value_or(whole);
    result_.ends_early = result_.period.until_ms < whole.until_ms;

    model_ = Model::built_in(settings_.similarity_only);
    model_.encoder = settings_.encoder.fingerprint();
    model_.settings = settings_.fingerprint();
    for (const ColumnSpec& column : settings_.encoder.columns) {
      if (!column.mean.empty()) model_.text_means[column.name] = column.mean;
    }
    survey();
    model_.thresholds.from_labels = result_.uses_labels = complete && result_.frauds > 0;
    if (labelled()) model_.label_delay_ms = settings_.label_delay_ms;
    // What a charge carries forward depends on the curves, so the scale is fitted on a second pass that uses them.
    int64_t holdout_ms = result_.period.from_ms;
    if (!settings_.similarity_only) {
      Observed first(model_.list);
      observe(first, result_.period, {});
      const std::span<Sample> genuine = first.genuine.kept();
      fit_terms(genuine);
      highest_suspicion_ = 0;  // It was measured with the built-in curves.
      for (Sample& sample : genuine) model_.weigh(sample.signals);
      fit_scale(genuine);
      holdout_ms = start_of_holdout(genuine, first.frauds.kept());
    }
    learn(holdout_ms);
    if (plan_.portable) {
      model_.thresholds = Model::built_in(settings_.similarity_only).thresholds;
      model_.label_delay_ms.reset();
      result_.has_gap = false;
    }
    if (model_.thresholds.decline) measure_with_own_decisions({holdout_ms, result_.period.until_ms});
    return std::move(result_);
  }

 private:
  bool labelled() const { return result_.uses_labels; }

  // A few verdicts in a history that is otherwise unlabelled do not make the rest of it genuine.
  double hidden_fraud_share() const {
    const bool has_few_verdicts = result_.charges >= Calibration::kChargesToPlant &&
                                  result_.frauds < Calibration::kFraudsToTrain && 2 * with_labels_ < result_.charges;
    return !labelled() || has_few_verdicts ? plan_.budgets.fraud_share : 0;
  }

  void survey() {
    PopulationCounter counter(settings_.currencies);
    // The end of the period may be held out, so its labels must not order the values.
    ColumnSurvey columns(settings_.scored_columns(), std::midpoint(result_.period.from_ms, result_.period.until_ms));
    backtest_.history.each_batch(result_.period.until_ms, [&](std::span<Event> events) {
      for (const Event& event : events) {
        if (event.record.is_increment) continue;
        const Truth truth = truth_of(event.record);
        if (truth == Truth::kGenuine) counter.add(event.record.charge);
        columns.add(event.record);
        if (!result_.period.contains(event.record.charge.time.unix_ms)) continue;
        if (labelled_.is_in_gap(event.record.charge.time.unix_ms)) {
          ++result_.in_gaps;
          continue;
        }
        ++result_.charges;
        with_labels_ += static_cast<size_t>(event.record.final_label() != Label::kUnknown);
        result_.frauds += static_cast<size_t>(truth == Truth::kFraud);
        result_.unknown += static_cast<size_t>(truth == Truth::kUnknown);
      }
    });
    if (result_.charges == result_.frauds + result_.unknown) {
      throw InputError(
          result_.charges == 0
              ? "there are no charges in the period to calibrate on"
              : "every charge in the period is labelled fraud or was declined, and a scale needs genuine ones");
    }
    if (!plan_.portable) model_.population = counter.finish();
    settings_.attributes = columns.present();
    model_.list = signals_of(settings_.scored_columns(), backtest_.counters);
    model_.values = columns.values_for(model_.list);
    // Only a column whose values are declared has the same ones elsewhere.
    for (size_t i = 0; plan_.portable && i < model_.values.size(); ++i) {
      const AttributeSpec& spec = model_.list.columns()[i];
      if (model_.values[i] && spec.safe.empty() && spec.risky.empty())
        model_.values[i].emplace(std::vector<ValueCounts::Counted>(), 0);
    }
  }

  void observe(Observed& observed, Period period, const Trials& trials) {
    const auto visit = [&](const Event& event) {
      const Record& record = event.record;
      if (record.is_increment || labelled_.is_in_gap(record.charge.time.unix_ms)) return;
      if (period.contains(record.charge.time.unix_ms)) observed.add(event, trials.from_empty);
      if (event.kind == Event::Kind::kCharge && trials.plant_every == 0 && truth_of(record) == Truth::kGenuine)
        highest_suspicion_ = std::max(highest_suspicion_, record.answer.signals[Signal::kSuspicion]);
    };
    backtest_.run(settings_, model_, {trials.from_empty ? period.from_ms : kDistantPastMs, period.until_ms}, visit,
                  trials);
  }

  // The first days of a period, as an empty store would see them.
  void observe_from_empty(Observed& observed, Period period, bool declines_stand) {
    constexpr int64_t kLongestMs = 14 * kDayMs;
    for (const Period& gap : labelled_.gaps)
      period.from_ms = gap.contains(period.from_ms) ? gap.until_ms : period.from_ms;
    observe(observed, {period.from_ms, std::min(period.until_ms, period.from_ms + kLongestMs)},
            {.from_empty = true, .declines_stand = declines_stand});
  }

  void fit_terms(std::span<const Sample> genuine) {
    constexpr size_t kChargesToBend = 5000;
    constexpr float kSteepest = 4;  // Times the built-in tail.
    for (Term& term : model_.terms) {
      const std::vector<float> values = sorted_values(genuine, [&](const Sample& s) { return s.signals[term.signal]; });
      if (values.size() < Calibration::kChargesToFit || values.front() == values.back() || plan_.portable) continue;
      // The others are counts, flags or surprises already, or are measured on too few charges to show a bend.
      const bool bends =
          term.signal == Signal::kNovelty || term.signal == Signal::kPace || info(term.signal).group == Group::kAmount;
      term.curve = fit_curve(values, {measured_share(values.size(), 0.03), kSteepest * term.curve.tail_slope,
                                      bends && values.size() >= kChargesToBend});
    }
  }

  void fit_scale(std::span<const Sample> genuine) {
    constexpr float kSteepest = 8;
    if (genuine.size() < Calibration::kChargesToFit || plan_.portable) return;
    const std::vector<float> values =
        sorted_values(genuine, [](const Sample& s) { return s.signals[Signal::kSuspicion]; });
    const double max_slope = kSteepest * Model::built_in(settings_.similarity_only).scale.tail_slope;
    model_.scale = hidden_fraud_share() == 0
                       ? fit_curve(values, {.measured_share = measured_share(values.size(), 0), .max_slope = max_slope})
                       : fit_curve_despite(values, plan_.budgets.fraud_share, max_slope);
  }

  // Trees are trained on the start of the period and measured on the end. That is an eighth of it, or more where the
  // decline budget needs it and the rest can spare it. Without trees, it is all of the period.
  int64_t start_of_holdout(std::span<Sample> genuine, std::span<Sample> frauds) const {
    const size_t needed = Budgets::charges_needed(plan_.budgets.decline);
    const size_t least = std::clamp(needed, genuine.size() / 8, genuine.size() / 4);
    const auto cut_for = [&](size_t wanted) { return genuine[genuine.size() - 1 - wanted].time_ms; };
    const int64_t preferred_ms = cut_for(needed < genuine.size() / 2 ? std::max(least, needed) : least);
    for (const int64_t cut_ms : {preferred_ms, cut_for(least)}) {
      if (labelled() && before(frauds, cut_ms).size() >= Calibration::kFraudsToTrain &&
          before(genuine, cut_ms).size() >= 3 * Calibration::kChargesToFit)
        return cut_ms;
    }
    // A formula that already parts the few known frauds from all else is better than planted incidents.
    const auto suspicion = [](const Sample& sample) { return sample.signals[Signal::kSuspicion]; };
    const bool has_gap = labelled() && !frauds.empty() &&
                         sorted_values(frauds, suspicion).front() > sorted_values(genuine, suspicion).back();
    const bool can_plant = genuine.size() >= Calibration::kChargesToPlant &&
                           before(genuine, preferred_ms).size() >= Calibration::kChargesToPlant / 4;
    return can_plant && !has_gap ? preferred_ms : result_.period.from_ms;
  }

  void train(Observed& seen, Period training) {
    Observed empty(model_.list);
    observe_from_empty(empty, training, false);
    const auto trained = [&](Samples& samples) { return before(samples.kept(), training.until_ms); };
    const auto early = [&](Samples Observed::* kind) {
      std::vector<Sample> both(trained(seen.*kind).begin(), trained(seen.*kind).end());
      std::ranges::copy((empty.*kind).kept(), std::back_inserter(both));
      return both;
    };
    const float weight = static_cast<float>(seen.genuine.stride()) / static_cast<float>(seen.frauds.stride());
    if (plan_.with_aggregate_trees && labelled() && trained(seen.frauds).size() >= Calibration::kFraudsToTrain)
      result_.aggregate_trees = train_on_aggregates({model_.list, seen.genuine.kept(), seen.frauds.kept(), weight});
    result_.planted = seen.planted.kept().size();
    model_.fusion =
        train_fusion({model_.list, trained(seen.genuine), trained(seen.frauds), weight, early(&Observed::early_genuine),
                      early(&Observed::early_frauds), seen.planted.kept(), hidden_fraud_share(), plan_.portable});
  }

  // Fits the label-free scale, trains any trees, and sets the thresholds that the next pass will act on.
  void learn(int64_t holdout_ms) {
    constexpr size_t kImpostors = 20'000;
    constexpr size_t kPlanted = 8000;
    const Period training{result_.period.from_ms, holdout_ms};
    const bool trains = training.until_ms > training.from_ms;
    const bool plants = trains && result_.charges >= Calibration::kChargesToPlant &&
                        (!labelled() || plan_.portable || result_.frauds < Calibration::kFraudsToNeedNoPlanting);
    const size_t copy_every = trains ? copy_interval(result_.charges) : 0;
    if (plants) {
      // Planted incidents change what their victims' own charges look like, so nothing is measured on this pass.
      Observed mixed(model_.list);
      observe(mixed, training,
              {.copy_every = copy_every,
               .copied = training,
               .plant_every = std::max<size_t>(25, result_.charges / kPlanted),
               .planted = training});
      train(mixed, training);
    }
    Observed seen(model_.list);
    {
      // The trees have no scale yet.
      std::optional<Fusion> fusion = std::exchange(model_.fusion, std::nullopt);
      observe(seen, result_.period,
              {.impostor_every = labelled() ? 0 : result_.charges / kImpostors + 1,
               .copy_every = plants ? 0 : copy_every,
               .copied = training});
      model_.fusion = std::move(fusion);
    }
    if (trains && !plants) train(seen, training);
    fit_scale(seen.genuine.kept());
    measure(seen, holdout_ms, {}, false);
  }

  // A declined charge never vouches, so a model's declines change what it sees next, on new cards most of all.
  void measure_with_own_decisions(Period holdout) {
    if (!labelled() && !plan_.declines_without_labels) return;
    constexpr size_t kImpostors = 20'000;
    Observed seen(model_.list);
    observe(seen, holdout,
            {.impostor_every = labelled() ? 0 : result_.charges / kImpostors + 1,
             .copy_every = copy_interval(result_.measured_genuine),
             .copied = holdout,
             .declines_stand = true});
    Observed empty(model_.list);
    observe_from_empty(empty, holdout, true);
    std::vector<Sample> early(seen.early_genuine.kept().begin(), seen.early_genuine.kept().end());
    std::ranges::copy(empty.early_genuine.kept(), std::back_inserter(early));
    measure(seen, holdout.from_ms, early, true);
  }

  void measure(Observed& seen, int64_t from_ms, std::span<const Sample> early, bool scored_by_model) {
    const Holdout holdout{since(seen.genuine.kept(), from_ms),
                          seen.genuine.stride(),
                          since((labelled() ? seen.frauds : seen.impostors).kept(), from_ms),
                          since(seen.unknown.kept(), from_ms),
                          seen.unknown.stride(),
                          early,
                          highest_suspicion_,
                          scored_by_model,
                          labelled_.unreported,
                          hidden_fraud_share() > 0};
    static_cast<Measurement&>(result_) = set_thresholds(model_, holdout, plan_.budgets);
  }

  const Backtest& backtest_;
  Settings settings_;  // Without the columns that the history lacks, once it has been surveyed.
  const CalibrationPlan& plan_;
  LabelledPeriod labelled_;
  size_t with_labels_ = 0;
  float highest_suspicion_ = 0;
  Calibration result_;
  Model& model_ = result_.model;
};

}  // namespace

Period CalibrationPlan::period_in(const History& history) const {
  constexpr int64_t kLongestWarmUpMs = 30 * kDayMs;
  const int64_t end_ms = std::min(until_ms.value_or(kDistantFutureMs), history.last_ms() + 1);
  return {from_ms.value_or(history.first_ms() + std::min(kLongestWarmUpMs, (end_ms - history.first_ms()) / 4)), end_ms};
}

std::optional<Period> CalibrationPlan::complete_period_in(const History& history,
                                                          const LabelledPeriod& labelled) const {
  CalibrationPlan complete = *this;
  complete.until_ms = labelled.until_ms;
  const Period period = complete.period_in(history);
  return period.from_ms < period.until_ms && period.until_ms > history.first_ms() ? std::optional(period)
                                                                                  : std::nullopt;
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
