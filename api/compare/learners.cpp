#include "api/compare/learners.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "api/compare/features.hpp"
#include "engine/encode/blocks.hpp"

namespace precedent {
namespace {

size_t output_count(const Study& study) { return std::max<size_t>(study.classes, 1); }

float wanted_output(const Study& study, uint32_t row, size_t output) {
  if (study.is_regression()) return study.targets[row];
  return static_cast<size_t>(study.targets[row]) == output ? 1 : 0;
}

// In lanes, so that it vectorises.
float inner(std::span<const float> a, std::span<const float> b) {
  std::array<float, 16> lanes{};
  size_t i = 0;
  for (; i + lanes.size() <= a.size(); i += lanes.size()) {
    for (size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < a.size(); ++i) lanes[0] += a[i] * b[i];
  return std::accumulate(lanes.begin(), lanes.end(), 0.0F);
}

void add_multiple(std::span<float> to, float times, std::span<const float> from) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += times * from[i];
}

// Solves (XᵀX + penalty) w = Xᵀy by conjugate gradients, which never forms XᵀX.
std::vector<float> solve_ridge(const Matrix& x, std::span<const float> y, float penalty) {
  constexpr int kMostSteps = 60;
  std::vector<float> weights(x.columns);
  std::vector<float> residual(x.columns);
  for (size_t row = 0; row < x.rows(); ++row) add_multiple(residual, y[row], x.row(row));
  std::vector<float> direction = residual;
  float squares = inner(residual, residual);
  const float enough = squares * 1e-6F;
  for (int step = 0; step < kMostSteps && squares > enough; ++step) {
    std::vector<float> image(x.columns);
    add_multiple(image, penalty, direction);
    for (size_t row = 0; row < x.rows(); ++row) add_multiple(image, inner(x.row(row), direction), x.row(row));
    const float length = squares / inner(direction, image);
    add_multiple(weights, length, direction);
    add_multiple(residual, -length, image);
    const float previous = std::exchange(squares, inner(residual, residual));
    for (size_t i = 0; i < direction.size(); ++i) direction[i] = residual[i] + squares / previous * direction[i];
  }
  return weights;
}

// The penalty is in rows: one is as much as an average row's squared length.
Matrix ridge(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test, float penalty) {
  Matrix known = rows_of(features, train);
  Matrix asked = rows_of(features, test);
  const float share = 1 / static_cast<float>(train.size());
  std::vector<float> mean(features.columns);
  for (Matrix* part : {&known, &asked})
    std::ranges::replace_if(
        part->cells, [](float x) { return std::isnan(x); }, 0.0F);
  for (size_t row = 0; row < known.rows(); ++row) add_multiple(mean, share, known.row(row));
  for (Matrix* part : {&known, &asked}) {
    for (size_t row = 0; row < part->rows(); ++row) add_multiple(part->row(row), -1, mean);
  }
  const float row_squares = inner(known.cells, known.cells) * share;
  Matrix outputs{output_count(study), std::vector<float>(test.size() * output_count(study))};
  for (size_t output = 0; output < outputs.columns; ++output) {
    std::vector<float> wanted;
    for (const uint32_t row : train) wanted.push_back(wanted_output(study, row, output));
    const float middle = std::accumulate(wanted.begin(), wanted.end(), 0.0F) * share;
    for (float& value : wanted) value -= middle;
    const std::vector<float> weights = solve_ridge(known, wanted, penalty * row_squares);
    for (size_t row = 0; row < test.size(); ++row) outputs.row(row)[output] = middle + inner(asked.row(row), weights);
  }
  return outputs;
}

}  // namespace

Matrix boosted_trees(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test) {
  // Wide inputs are embeddings, on which more rounds cost much and gain little.
  const bool wide = features.columns > 500;
  std::vector<float> targets;
  for (const uint32_t row : train) targets.push_back(study.targets[row]);
  Booster::Parameters parameters{{"max_depth", "4"},
                                 {"eta", wide || !study.is_regression() ? "0.1" : "0.03"},
                                 {"subsample", "0.7"},
                                 {"colsample_bytree", features.columns > 30 ? "0.3" : "1"},
                                 {"max_bin", wide ? "32" : "256"},
                                 {"base_score", "0"}};
  if (!study.is_regression())
    parameters.insert({{"objective", "multi:softprob"}, {"num_class", std::to_string(study.classes)}});
  const Booster booster(rows_of(features, train), targets, {}, parameters, wide || !study.is_regression() ? 200 : 800);
  return {output_count(study), booster.margins(rows_of(features, test))};
}

Matrix quick_linear_model(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test) {
  return ridge(study, features, train, test, 0.5);
}

Matrix linear_model(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test) {
  const auto [fit, check] = split_rows(train, 4, 0);
  std::pair<double, float> best{-INFINITY, 0};
  for (const float penalty : {0.03F, 0.15F, 0.5F, 2.0F, 10.0F, 100.0F, 1e4F})
    best = std::max(best, {score_outputs(study, check, ridge(study, features, fit, check, penalty)), penalty});
  return ridge(study, features, train, test, best.second);
}

std::vector<int16_t> direction_of(std::span<const float> features) {
  std::vector<float> unit(features.begin(), features.end());
  std::ranges::replace_if(
      unit, [](float x) { return std::isnan(x); }, 0.0F);
  normalise(unit);
  std::vector<int16_t> vector;
  quantise(unit, vector);
  return vector;
}

Matrix nearest_neighbours(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test) {
  constexpr size_t kNeighbours = 15;
  constexpr size_t kGraphFrom = 20'000;
  // The index ranks by angle. One more component, as long as a typical row, makes that follow distance too.
  double squares = 0;
  for (const uint32_t row : train) {
    for (const float x : features.row(row)) squares += std::isnan(x) ? 0 : x * x;
  }
  const auto lifted = [&, height = static_cast<float>(std::sqrt(squares / static_cast<double>(train.size()))) +
                                   1e-6F](uint32_t row) {
    std::vector<float> values(features.row(row).begin(), features.row(row).end());
    values.push_back(height);
    return direction_of(values);
  };
  HybridIndex index(kGraphFrom);
  for (const uint32_t row : train) index.add(lifted(row));
  index.tend(train.size());
  Matrix outputs{output_count(study), std::vector<float>(test.size() * output_count(study))};
  std::vector<Neighbour> found;
  for (size_t row = 0; row < test.size(); ++row) {
    index.search(
        lifted(test[row]), kNeighbours, [](uint32_t /*slot*/) { return true; }, found);
    for (const Neighbour& neighbour : found) {
      for (size_t output = 0; output < outputs.columns; ++output)
        outputs.row(row)[output] +=
            wanted_output(study, train[neighbour.slot], output) / static_cast<float>(found.size());
    }
  }
  return outputs;
}

double score_outputs(const Study& study, const RowSet& test, const Matrix& outputs) {
  if (study.is_regression()) return study.score(test, outputs.cells);
  std::vector<float> classes;
  for (size_t row = 0; row < outputs.rows(); ++row)
    classes.push_back(static_cast<float>(std::ranges::max_element(outputs.row(row)) - outputs.row(row).begin()));
  return study.score(test, classes);
}

}  // namespace precedent
