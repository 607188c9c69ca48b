#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace precedent {

// One charge of the test period.
struct Trial {
  int64_t day = 0;
  uint32_t card = 0;  // Numbered from zero.
  bool fraud = false;
  double amount = 0;
};

// What alerting on every charge with at least some score would do.
struct OperatingPoint {
  double threshold = 0;
  double false_alarms = 0;  // Shares, of genuine charges, frauds, fraud money and alerts.
  double recall = 0;
  double money = 0;
  double precision = 0;
  double alerts_a_day = 0;
  double lost_before_alert = 0;  // Frauds on a defrauded card before one alerts, on average.
};

// One detector's ranking of the trials, which are in time order and include both kinds. Tied scores stand or fall
// together.
class Ranking {
 public:
  Ranking(std::span<const Trial> trials, std::vector<double> scores);

  const std::vector<double>& scores() const { return scores_; }

  double average_precision() const { return average_precision({}); }

  // 95%, from resampling whole cards, because one card's frauds are not independent.
  std::pair<double, double> average_precision_interval() const;

  double roc_area() const;
  OperatingPoint at_threshold(double threshold) const;

  // The lowest threshold that flags no more than this share of genuine charges.
  OperatingPoint at_false_alarms(double share) const;

  // The mean share of defrauded cards among each day's `top` cards, leaving out those already caught.
  double card_precision(size_t top) const;

  // Recall and precision, in steps of about a hundredth of recall.
  std::vector<std::pair<double, double>> precision_recall() const;

 private:
  double average_precision(std::span<const uint32_t> card_weights) const;

  // Calls `visit(score, frauds, genuine)` for each tie, highest first, counting each card so many times.
  template <class Visit>
  void each_tie(std::span<const uint32_t> card_weights, Visit visit) const;

  struct Ranked {
    double score;
    uint32_t card;
    bool fraud;
  };

  std::span<const Trial> trials_;
  std::vector<double> scores_;
  std::vector<Ranked> ranked_;
  size_t cards_ = 0;
  double frauds_ = 0;
  double genuine_ = 0;
};

}  // namespace precedent
