#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/charge/record.hpp"
#include "engine/signals/attempt_reader.hpp"
#include "engine/signals/value_counts.hpp"

namespace precedent {

// Finds which columns a history has, and how common their values are.
class ColumnSurvey {
 public:
  // Only the labels of charges before `labels_until_ms` count.
  ColumnSurvey(std::span<const AttributeSpec> columns, int64_t labels_until_ms)
      : list_(columns), reader_(list_), labels_until_ms_(labels_until_ms), counters_(list_.columns().size()) {}

  void add(const Record& record) {
    reader_.read(record.charge, 1, attempt_);
    const std::optional<bool> is_fraud =
        attempt_.time_ms < labels_until_ms_ ? std::optional(record.final_label() == Label::kFraud) : std::nullopt;
    for (size_t i = 0; i < counters_.size(); ++i)
      counters_[i].add(list_.columns()[i].kind, attempt_.cells[Attempt::kFirstColumn + i], is_fraud);
  }

  std::vector<AttributeSpec> present() const {
    std::vector<AttributeSpec> columns;
    for (size_t i = 0; i < counters_.size(); ++i) {
      if (!counters_[i].is_empty()) columns.push_back(list_.columns()[i]);
    }
    return columns;
  }

  std::vector<std::optional<ValueCounts>> values_for(const SignalList& other) const {
    std::vector<std::optional<ValueCounts>> values(other.columns().size());
    for (size_t i = 0; i < counters_.size(); ++i) {
      const std::optional<size_t> place = other.column_named(list_.columns()[i].name);
      if (place && !counters_[i].is_empty()) values[*place] = counters_[i].finish();
    }
    return values;
  }

 private:
  SignalList list_;
  AttemptReader reader_;
  int64_t labels_until_ms_;
  std::vector<ValueCounter> counters_;
  Attempt attempt_;
};

}  // namespace precedent
