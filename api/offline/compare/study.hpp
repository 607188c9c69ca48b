#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/offline/tables/sheet.hpp"

namespace precedent {

// A table, and which of its columns may be learned from.
struct Study {
  static constexpr size_t kMaxRows = 100'000;
  static constexpr std::string_view kRowId = "it is a row id";

  // Leaves out the card, the label, row ids, personal columns, and those in `ignore`.
  Study(Sheet table, const InputOptions& options, const std::vector<std::string>& ignore);

  // Sets what to predict, and leaves out what gives it away. `task` may be empty. Throws InputError.
  void aim_at(const std::string& column, const std::string& task);

  bool is_regression() const { return classes == 0; }
  // R², or accuracy, of a prediction for each of `among`.
  double score(const RowSet& among, std::span<const float> predicted) const;

  Sheet sheet;
  std::vector<size_t> inputs;
  std::map<size_t, std::string> left_out;  // With the reason.
  RowSet rows;                             // Those that have a target.
  std::vector<float> targets;  // By row of the sheet: a class's number, or the value in standard deviations.
  size_t classes = 0;
};

// Deals rows into folds, the same way every time. Returns those outside fold `index`, and those in it.
std::pair<RowSet, RowSet> split_rows(const RowSet& rows, size_t folds, size_t index);

}  // namespace precedent
