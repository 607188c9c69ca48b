#include "api/offline/compare/features.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "api/offline/tables/kinds.hpp"
#include "engine/base/text.hpp"
#include "engine/encode/blocks.hpp"
#include "engine/encode/encoder.hpp"

namespace precedent {
namespace {

using Feature = std::function<float(size_t row)>;

void add_direct(const SheetColumn& column, const RowSet& train, std::vector<Feature>& features) {
  constexpr size_t kMostValues = 32;
  if (column.is_numeric() && !column.is_code) {
    const std::vector<double> values = column.sorted(train);
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    if (!(squares > 0) || !std::isfinite(squares)) return;
    features.emplace_back([&column, mean, deviation = std::sqrt(squares / count)](size_t row) {
      return static_cast<float>(std::clamp((column.numbers[row] - mean) / deviation, -1e6, 1e6));
    });
    return;
  }
  size_t taken = 0;
  for (const auto& [value, count] : column.commonest(train)) {
    if (count < 2 || ++taken > kMostValues) break;
    features.emplace_back(
        [&column, tag = tag_of(value)](size_t row) { return tag_of(column.cells[row]) == tag ? 1.0F : 0.0F; });
  }
}

}  // namespace

Matrix direct_features(const Study& study, const RowSet& train) {
  std::vector<Feature> features;
  for (const size_t input : study.inputs) add_direct(study.sheet.columns[input], train, features);
  features.resize(std::clamp<size_t>(features.size(), 1, EncoderSpec::kMaxDimension / 2),
                  [](size_t /*row*/) { return 0.0F; });
  Matrix matrix{features.size()};
  for (size_t row = 0; row < study.sheet.rows; ++row) {
    for (const Feature& feature : features) matrix.cells.push_back(feature(row));
  }
  return matrix;
}

Matrix typed_features(const Study& study, const RowSet& train) {
  EncoderSpec spec{.columns = {}};
  Charge charge;
  std::vector<const SheetColumn*> sources;
  for (const size_t input : study.inputs) {
    std::optional<ColumnSpec> column = propose_encoding(study.sheet.columns[input], train);
    if (!column || spec.width() + column->width() > EncoderSpec::kMaxDimension) continue;
    // Named by number, so that none is taken for a field of a charge, and the attributes are in order.
    column->name = fmt::format("column{:05}", input);
    // A level that the training rows lack would be an error in an ordinal, and is only unknown to a category.
    if (column->kind == &kinds::kOrdinal && !column->values.empty()) column->kind = &kinds::kCategory;
    charge.attributes.emplace_back(column->name, "");
    sources.push_back(&study.sheet.columns[input]);
    spec.columns.push_back(std::move(*column));
  }
  if (sources.empty()) return {1, std::vector<float>(study.sheet.rows)};
  Encoder encoder(spec);
  Matrix matrix{encoder.width()};
  for (size_t row = 0; row < study.sheet.rows; ++row) {
    for (size_t i = 0; i < sources.size(); ++i) charge.attributes[i].second = sources[i]->cells[row];
    matrix.add_row(encoder.blocks(charge));
  }
  return matrix;
}

void centre(Matrix& embeddings, const RowSet& train) {
  std::vector<float> sum(embeddings.columns);
  for (const uint32_t row : train) std::ranges::transform(embeddings.row(row), sum, sum.begin(), std::plus<>());
  const float share = 1 / static_cast<float>(train.size());
  for (size_t row = 0; row < embeddings.rows(); ++row) {
    const std::span<float> values = embeddings.row(row);
    for (size_t i = 0; i < values.size(); ++i) values[i] -= share * sum[i];
    normalise(values);
  }
}

Matrix rows_of(const Matrix& matrix, const RowSet& rows) {
  Matrix part{matrix.columns};
  part.cells.reserve(rows.size() * matrix.columns);
  for (const uint32_t row : rows) part.add_row(matrix.row(row));
  return part;
}

Matrix side_by_side(const Matrix& left, const Matrix& right) {
  Matrix both{left.columns + right.columns};
  for (size_t row = 0; row < left.rows(); ++row) {
    both.add_row(left.row(row));
    both.add_row(right.row(row));
  }
  return both;
}

}  // namespace precedent
