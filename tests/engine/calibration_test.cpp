#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <vector>

#include "api/input/config/model_file.hpp"
#include "engine/calibrate/booster.hpp"
#include "engine/calibrate/calibrate.hpp"
#include "store/volatile_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("A curve gives each value its surprise, and goes on rising past its data") {
  Random random(1);
  std::vector<float> values(50'000);
  for (float& value : values) value = static_cast<float>(random.exponential(2));
  std::ranges::sort(values);
  const Curve curve = fit_curve(values, {.measured_share = 0.001});
  for (const double value : {1.0, 5.0, 12.0, 40.0}) CHECK(curve(value) == Approx(value / 2).epsilon(0.1));
  CHECK(score_of(curve(1001)) > score_of(curve(1000)) + 0.001);
  CHECK(score_of(curve(1000)) < 150);
  SECTION("fraud at the top of unlabelled history does not set the tail") {
    std::fill(values.end() - 500, values.end(), 1000.0F);
    CHECK(score_of(fit_curve_despite(values, 0.01, 100)(2 * std::log(1000))) == Approx(30).margin(4));
  }
}

TEST_CASE("Trees evaluated here equal XGBoost's own predictions, missing values included") {
  Random random(2);
  Matrix rows{kSignalCount};
  std::vector<float> targets(2200);
  std::fill_n(targets.begin(), 200, 1.0F);
  for (const float target : targets) {
    for (size_t i = 0; i < kSignalCount; ++i)
      rows.cells.push_back(random.chance(0.2) ? kMissing : static_cast<float>(random.normal() + 0.4 * target));
  }
  const Booster booster(rows, targets, {}, {{"objective", "binary:logistic"}, {"base_score", "0.01"}}, 40);

  const std::vector<float> margins = booster.margins(rows);
  const Trees trees = booster.trees();
  REQUIRE(std::ranges::max(margins) - std::ranges::min(margins) > 5);
  float furthest = 0;
  for (size_t i = 0; i < margins.size(); ++i) {
    Signals signals;
    std::ranges::copy(rows.row(i), signals.values.begin());
    furthest = std::max(furthest, std::abs(trees.margin(signals) - margins[i]));
    // The contributions are the whole way from the roots to the leaves.
    float rebuilt = trees.shape().bias;
    for (const uint32_t root : trees.shape().roots) rebuilt += trees.shape().nodes[root].value;
    for (const float moved : trees.contributions(signals, kSignalCount)) rebuilt += moved;
    furthest = std::max(furthest, std::abs(rebuilt - margins[i]));
  }
  CHECK(furthest < 1e-4);
}

TEST_CASE("A labelled model is deterministic, survives its file, and keeps the score's meaning") {
  const std::vector<Event> history = population(3, 80, 12'000, true);
  const Model model = calibrated(history).model;
  REQUIRE(model.fusion);
  CHECK(model_to_json(calibrated(history).model) == model_to_json(model));

  const std::vector<Event> later = population(4, 80, 12'000, true);
  const std::vector<double> scores = scores_of(uninterrupted(later, {}, 1, {std::make_shared<Model>(model)}));
  CHECK(scores_of(uninterrupted(later, {}, 1,
                                {std::make_shared<Model>(model_from_json(model_to_json(model), "m.json"))})) == scores);
  std::array<double, 2> alerts{};
  std::array<double, 2> charges{};
  for (size_t i = later.size() / 2; i < later.size(); ++i) {
    const size_t fraud = later[i].record.final_label() == Label::kFraud ? 1 : 0;
    // Nothing shows a compromised merchant until its first labels arrive.
    if (fraud == 1 && later[i].record.charge.merchant.size() < std::string_view("shop 40").size()) continue;
    ++charges.at(fraud);
    alerts.at(fraud) += scores[i] >= 20 ? 1 : 0;
  }
  CHECK(alerts[0] / charges[0] < 0.025);
  CHECK(alerts[1] / charges[1] > 0.9);
}

TEST_CASE("A model's file carries its constants, and a shadow is judged by its own") {
  Model tuned = Model::built_in(false);
  tuned.parameters.ordinary_evidence = 0.3F;
  tuned.parameters.habit_relief = 0.5F;
  const auto read = std::make_shared<Model>(model_from_json(model_to_json(tuned), "m.json"));
  CHECK(read->parameters == tuned.parameters);
  CHECK(read->id != model_from_json(model_to_json(Model::built_in(false)), "m.json").id);

  const std::vector<Event> events = population(6, 10, 600);
  const std::vector<Event> beside = uninterrupted(events, {}, 1, {built_in_rulebook().model, read});
  Model only_sums = *read;
  only_sums.parameters.ordinary_evidence = Parameters().ordinary_evidence;
  const std::vector<Event> other =
      uninterrupted(events, {}, 1, {built_in_rulebook().model, std::make_shared<Model>(only_sums)});
  CHECK(scores_of(beside) == scores_of(uninterrupted(events, {}, 1, built_in_rulebook())));
  const auto shadow_score = [](const Event& event) {
    return event.record.answer.shadow.value_or(ShadowAnswer()).score;
  };
  CHECK_FALSE(std::ranges::equal(beside, other, {}, shadow_score, shadow_score));
  CHECK(scores_of(uninterrupted(events, {}, 1, {read})) != scores_of(beside));
}

TEST_CASE("With too few frauds the score is label-free, and without any it declines nothing") {
  const Calibration few = calibrated(population(5, 20, 1500, true));
  CHECK(few.frauds > 0);
  CHECK_FALSE(few.model.fusion);
  const Thresholds unproven = calibrated(population(5, 80, 14'000)).model.thresholds;
  CHECK(unproven.decide(1000, false) == Decision::kReview);
  CHECK(unproven.decide(1000, true) == Decision::kDecline);
}

TEST_CASE("A sample learns the evidence of its own card's next day, also once samples are thinned") {
  for (const size_t capacity : {4U, 100U}) {
    Samples samples(capacity);
    const auto add = [&](std::string_view card, double day, float evidence) {
      Record record = charge_on(card, day, 5, "shop").record;
      record.answer.signals[Signal::kEvidence] = evidence;
      samples.add(record);
    };
    add("own", 0, 9);
    for (int i = 0; i < 10; ++i) add("other", 0.1, 8);
    add("own", 0.5, 3);
    add("own", 1.5, 7);
    CHECK(samples.kept().front().later_evidence == 3);
  }
}

}  // namespace precedent::test
