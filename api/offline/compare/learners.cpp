#include "api/offline/compare/learners.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <Eigen/Core>
#include <Eigen/IterativeLinearSolvers>

#include "api/offline/compare/features.hpp"
#include "engine/encode/blocks.hpp"

namespace precedent {
namespace {

size_t output_count(const Study& study) { return std::max<size_t>(study.classes, 1); }

float wanted_output(const Study& study, uint32_t row, size_t output) {
  if (study.is_regression()) return study.targets[row];
  return static_cast<size_t>(study.targets[row]) == output ? 1 : 0;
}

using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A missing value is zero.
Dense dense_rows(const Matrix& features, const RowSet& rows) {
  const Matrix chosen = rows_of(features, rows);
  const Eigen::Map<const Dense> cells(chosen.cells.data(), std::ssize(rows),
                                      static_cast<Eigen::Index>(features.columns));
  return cells.array().isNaN().select(0, cells);
}

// The penalty is in rows: one is as much as an average row's squared length.
Matrix ridge(const Study& study, const Matrix& features, const RowSet& train, const RowSet& test, float penalty) {
  const Dense known = dense_rows(features, train);
  const Eigen::RowVectorXf mean = known.colwise().mean();
  // The penalty is more rows of a least-squares problem, which conjugate gradients solve without forming XᵀX.
  Dense system = Dense::Zero(known.rows() + known.cols(), known.cols());
  system.topRows(known.rows()) = known.rowwise() - mean;
  const float row_squares = system.squaredNorm() / static_cast<float>(known.rows());
  system.bottomRows(known.cols()).diagonal().setConstant(std::sqrt(penalty * row_squares));
  Eigen::LeastSquaresConjugateGradient<Dense, Eigen::IdentityPreconditioner> solver(system);
  solver.setMaxIterations(60).setTolerance(1e-3F);

  const Dense asked = dense_rows(features, test).rowwise() - mean;
  Matrix outputs{output_count(study), std::vector<float>(test.size() * output_count(study))};
  Eigen::Map<Dense> predicted(outputs.cells.data(), asked.rows(), static_cast<Eigen::Index>(outputs.columns));
  for (Eigen::Index output = 0; output < predicted.cols(); ++output) {
    Eigen::VectorXf wanted = Eigen::VectorXf::Zero(system.rows());
    for (Eigen::Index row = 0; row < known.rows(); ++row) wanted[row] = wanted_output(study, train[row], output);
    const float middle = wanted.head(known.rows()).mean();
    wanted.head(known.rows()).array() -= middle;
    predicted.col(output) = (asked * solver.solve(wanted).eval()).array() + middle;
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
  std::ranges::replace_if(unit, [](float x) { return std::isnan(x); }, 0.0F);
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
  index.extend_graph(train.size());
  Matrix outputs{output_count(study), std::vector<float>(test.size() * output_count(study))};
  std::vector<Neighbour> found;
  for (size_t row = 0; row < test.size(); ++row) {
    index.search(lifted(test[row]), kNeighbours, [](uint32_t /*slot*/) { return true; }, found);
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
  classes.reserve(outputs.rows());
  for (size_t row = 0; row < outputs.rows(); ++row)
    classes.push_back(static_cast<float>(std::ranges::max_element(outputs.row(row)) - outputs.row(row).begin()));
  return study.score(test, classes);
}

}  // namespace precedent
