#include "engine/calibrate/booster.hpp"

#include <cmath>
#include <stdexcept>

#include <nlohmann/json.hpp>
#include <xgboost/c_api.h>

namespace precedent {
namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error(std::string("XGBoost failed: ") + XGBGetLastError());
}

std::shared_ptr<void> load(const Matrix& inputs) {
  DMatrixHandle matrix = nullptr;
  check(XGDMatrixCreateFromMat_omp(inputs.cells.data(), inputs.rows(), inputs.columns, kMissing, &matrix, 1));
  return {matrix, XGDMatrixFree};
}

// Copies one of XGBoost's nodes and all below it, with children side by side.
void copy_node(const nlohmann::json& tree, size_t from, uint32_t to, Trees::Shape& out) {
  const int left = tree.at("left_children").at(from);
  if (left < 0) {
    out.nodes[to].value = tree.at("split_conditions").at(from);
    return;
  }
  const size_t right = tree.at("right_children").at(from);
  const auto first = static_cast<uint32_t>(out.nodes.size());
  out.nodes.resize(first + 2);
  copy_node(tree, static_cast<size_t>(left), first, out);
  copy_node(tree, right, first + 1, out);
  const float left_weight = tree.at("sum_hessian").at(static_cast<size_t>(left));
  const float right_weight = tree.at("sum_hessian").at(right);
  out.nodes[to] = {
      .split = tree.at("split_conditions").at(from),
      .value =
          std::lerp(out.nodes[first].value, out.nodes[first + 1].value, right_weight / (left_weight + right_weight)),
      .left = first,
      .signal = tree.at("split_indices").at(from),
      .missing_goes_left = tree.at("default_left").at(from) != 0,
  };
}

}  // namespace

Booster::Booster(const Matrix& inputs, std::span<const float> targets, std::span<const float> weights,
                 const Parameters& parameters, int rounds) {
  const std::shared_ptr<void> matrix = load(inputs);
  DMatrixHandle data = matrix.get();
  check(XGDMatrixSetFloatInfo(data, "label", targets.data(), targets.size()));
  if (!weights.empty()) check(XGDMatrixSetFloatInfo(data, "weight", weights.data(), weights.size()));
  BoosterHandle booster = nullptr;
  check(XGBoosterCreate(&data, 1, &booster));
  handle_ = {booster, XGBoosterFree};
  Parameters all = parameters;
  all.insert({{"nthread", "1"}, {"seed", "0"}, {"verbosity", "0"}, {"tree_method", "hist"}});
  for (const auto& [name, value] : all) check(XGBoosterSetParam(booster, name.c_str(), value.c_str()));
  for (int round = 0; round < rounds; ++round) check(XGBoosterUpdateOneIter(booster, round, data));
}

std::vector<float> Booster::margins(const Matrix& inputs) const {
  constexpr int kOutputMargin = 1;
  bst_ulong count = 0;
  const float* values = nullptr;
  check(XGBoosterPredict(handle_.get(), load(inputs).get(), kOutputMargin, 0, 0, &count, &values));
  return {values, values + count};
}

Trees Booster::trees() const {
  bst_ulong size = 0;
  const char* text = nullptr;
  check(XGBoosterSaveModelToBuffer(handle_.get(), R"({"format": "json"})", &size, &text));
  const nlohmann::json learner = nlohmann::json::parse(text, text + size).at("learner");
  // XGBoost 3 writes it as a list.
  const auto written = nlohmann::json::parse(learner.at("learner_model_param").at("base_score").get<std::string>());
  const float base = written.is_array() ? written.at(0) : written;
  Trees::Shape out;
  out.bias = std::log(base / (1 - base));
  for (const nlohmann::json& tree : learner.at("gradient_booster").at("model").at("trees")) {
    out.roots.push_back(static_cast<uint32_t>(out.nodes.size()));
    out.nodes.emplace_back();
    copy_node(tree, 0, out.roots.back(), out);
  }
  return Trees(std::move(out));
}

}  // namespace precedent
