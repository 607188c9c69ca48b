#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "engine/charge/record.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// One day's charges, counted by whole score. It names no card, and a longer period's histogram is the sum of its days'.
struct ScoreHistogram {
  static constexpr size_t kBins = 81;  // The last holds every higher score too.

  std::array<uint64_t, kBins> charges{};
  std::array<uint64_t, kBins> frauds{};
  std::array<uint64_t, kBins> genuine{};  // Labelled so.
  std::array<uint64_t, kDecisionNames.size()> decisions{};

  std::string encode() const;
  static ScoreHistogram decode(std::string_view bytes);
};

// Visits the latest `days` days that had charges, latest first. Days count from 1970, in UTC.
void each_histogram(const Database& database, size_t days, FunctionRef<void(int64_t day, const ScoreHistogram&)> visit);

// Keeps the stored histograms in step with the records.
class ScoreHistograms {
 public:
  // `change` is 1 to count a record as it stands, and -1 to take that back.
  void count(const Database& database, const Record& record, int change);
  void expire(Database& database, int64_t horizon_ms);
  void save(Database& database);

 private:
  struct Day {
    ScoreHistogram histogram;
    bool changed = false;
  };

  std::map<int64_t, Day> days_;  // Those of this commit and the last, which are mostly the same.
  int64_t expired_before_ms_ = kDistantPastMs;
};

}  // namespace precedent
