#include "engine/calibrate/tune.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "engine/base/errors.hpp"

namespace precedent {
namespace {

// The whole histories of some of the cards, in memory, because the search replays them dozens of times.
class SomeCards final : public History {
 public:
  SomeCards(const History& whole, int64_t until_ms) {
    constexpr size_t kWantedCharges = 80'000;
    const size_t stride = whole.size() / kWantedCharges + 1;
    std::unordered_map<CardKey, bool, CardKeyHash> chosen;  // By order of appearance, which no hashing key changes.
    whole.each_batch(until_ms, [&](std::span<Event> events) {
      for (const Event& event : events) {
        if (!chosen.try_emplace(event.record.charge.card, chosen.size() % stride == 0).first->second) continue;
        if (charges_.size() < 2 * kWantedCharges) charges_.emplace_back(event.record.charge, event.record.awaited);
      }
    });
    if (charges_.empty()) throw InputError("there are no charges in the period to tune on");
  }

  void each_batch(int64_t until_ms, FunctionRef<void(std::span<Event>)> visit) const override {
    std::vector<Event> batch(Engine::kStepCharges);
    for (auto next = charges_.begin(); next != charges_.end() && next->first.time.unix_ms < until_ms;) {
      size_t count = 0;
      for (; count < batch.size() && next != charges_.end() && next->first.time.unix_ms < until_ms; ++next, ++count) {
        std::tie(batch[count].record.charge, batch[count].record.awaited) = *next;
      }
      visit(std::span(batch).first(count));
    }
  }
  size_t size() const override { return charges_.size(); }
  int64_t first_ms() const override { return charges_.front().first.time.unix_ms; }
  int64_t last_ms() const override { return charges_.back().first.time.unix_ms; }

 private:
  std::vector<std::pair<Charge, std::vector<FollowUp>>> charges_;
};

std::pair<double, double> mean_and_variance(const std::vector<float>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, squares / count};
}

std::optional<Separation> separation(const Backtest& backtest, const Settings& settings, Period period,
                                     bool against_fraud) {
  constexpr size_t kLeastOfEach = 10;
  constexpr size_t kImpostorEvery = 4;
  std::vector<float> genuine;
  std::vector<float> suspects;
  const auto sort_out = [&](const Event& event) {
    if (event.record.answer.baseline != Baseline::kCard) return;
    const Truth truth = truth_of(event.record);
    const bool fraud = truth == Truth::kFraud;
    if (truth == Truth::kUnknown || (fraud && !against_fraud)) return;
    (fraud || event.kind == Event::Kind::kDryRun ? suspects : genuine).push_back(event.record.answer.similarity);
  };
  backtest.run(settings, Model::built_in(settings.similarity_only), period, sort_out,
               {.impostor_every = against_fraud ? 0 : kImpostorEvery});
  if (genuine.size() < kLeastOfEach || suspects.size() < kLeastOfEach) return std::nullopt;
  std::ranges::sort(genuine);
  double pairs = 0;
  for (const float suspect : suspects) {
    const auto [low, high] = std::equal_range(genuine.begin(), genuine.end(), suspect);
    pairs += static_cast<double>(genuine.end() - high) + static_cast<double>(high - low) / 2;
  }
  const auto [own_mean, own_variance] = mean_and_variance(genuine);
  const auto [other_mean, other_variance] = mean_and_variance(suspects);
  return Separation{pairs / static_cast<double>(genuine.size() * suspects.size()),
                    (own_mean - other_mean) / std::sqrt((own_variance + other_variance) / 2 + 1e-9)};
}

double tidy(double value) {
  if (value == 0) return 0;
  const double digits = 2 - std::floor(std::log10(std::abs(value)));
  return digits >= 0 ? std::round(value * std::pow(10, digits)) / std::pow(10, digits) : std::round(value);
}

// Scales one setting by a factor. False if the result would not be a valid configuration.
using Knob = std::function<bool(Settings&, double)>;

std::vector<Knob> knobs_of(const Settings& settings) {
  const auto scale = [](double& value, double factor, double least, double most) {
    value = tidy(value * factor);
    return value >= least && value <= most;
  };
  std::vector<Knob> knobs;
  for (size_t c = 0; c < settings.encoder.columns.size(); ++c) {
    const ColumnSpec& column = settings.encoder.columns[c];
    knobs.emplace_back(
        [=](Settings& s, double factor) { return scale(s.encoder.columns[c].weight, factor, 0.01, 100); });
    if (column.kind == &kinds::kMagnitude && column.edges.empty()) {
      knobs.emplace_back(
          [=](Settings& s, double factor) { return scale(s.encoder.columns[c].bandwidth, factor, 0.01, 100); });
    }
    for (size_t e = 0; e < column.edges.size(); ++e) {
      knobs.emplace_back([=](Settings& s, double factor) {
        std::vector<double>& edges = s.encoder.columns[c].edges;
        edges[e] = tidy(edges[e] * factor);
        return std::ranges::adjacent_find(edges, std::greater_equal<>()) == edges.end();
      });
    }
  }
  knobs.emplace_back([=](Settings& s, double factor) { return scale(s.sharpness, factor, 0.5, 100); });
  knobs.emplace_back([](Settings& s, double factor) {
    s.neighbours = static_cast<size_t>(std::lround(static_cast<double>(s.neighbours) * factor));
    return s.neighbours >= 3 && s.neighbours <= 100;
  });
  return knobs;
}

}  // namespace

Tuning tune(const Backtest& backtest, const Settings& settings, const CalibrationPlan& plan) {
  constexpr double kLeastGain = 2e-4;
  const Period whole = plan.period_in(backtest.history);
  const Period period =
      plan.complete_period_in(backtest.history, find_labelled_period(backtest, settings, whole.until_ms))
          .value_or(whole);
  const SomeCards history(backtest.history, period.until_ms);
  const Backtest sampled{history, backtest.fresh_storage, backtest.threads};
  Tuning tuning;
  tuning.settings = settings;
  tuning.check_from_ms = period.from_ms + (history.last_ms() - period.from_ms) * 2 / 3;
  const Period search{period.from_ms, tuning.check_from_ms};
  const Period check{tuning.check_from_ms, period.until_ms};
  tuning.against_fraud = separation(sampled, settings, search, true) && separation(sampled, settings, check, true);
  const auto measure = [&](const Settings& candidate, Period part) {
    const std::optional<Separation> found = separation(sampled, candidate, part, tuning.against_fraud);
    if (!found)
      throw InputError("there are too few charges to tune on: it takes two or more cards, each with a past of its own");
    return *found;
  };

  tuning.searched_before = tuning.searched_after = measure(settings, search);
  for (const double step : {2.0, 1.4}) {
    for (const Knob& knob : knobs_of(settings)) {
      for (const double factor : {step, 1 / step}) {
        Settings candidate = tuning.settings;
        if (!knob(candidate, factor)) continue;
        ++tuning.tried;
        const Separation found = measure(candidate, search);
        if (found.merit() < tuning.searched_after.merit() + kLeastGain) continue;
        tuning.settings = std::move(candidate);
        tuning.searched_after = found;
        break;
      }
    }
  }
  tuning.checked_before = measure(settings, check);
  tuning.checked_after = measure(tuning.settings, check);
  if (!tuning.passed_check()) tuning.settings = settings;
  return tuning;
}

}  // namespace precedent
