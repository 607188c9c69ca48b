#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/score/trees.hpp"

namespace precedent {

// Rows of numbers, one after another. NaN is missing.
struct Matrix {
  size_t columns = 0;
  std::vector<float> cells{};

  size_t rows() const { return columns == 0 ? 0 : cells.size() / columns; }
  std::span<const float> row(size_t index) const { return std::span(cells).subspan(index * columns, columns); }
  std::span<float> row(size_t index) { return std::span(cells).subspan(index * columns, columns); }
  void add_row(std::span<const float> values) { cells.insert(cells.end(), values.begin(), values.end()); }
};

// XGBoost, trained on one thread so that the same input always gives the same trees.
class Booster {
 public:
  using Parameters = std::map<std::string, std::string>;

  // `weights` may be empty.
  Booster(const Matrix& inputs, std::span<const float> targets, std::span<const float> weights,
          const Parameters& parameters, int rounds);

  // One value for each row or, with several classes, for each row and class.
  std::vector<float> margins(const Matrix& inputs) const;

  // For a binary model whose columns are the signals.
  Trees trees() const;

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace precedent
