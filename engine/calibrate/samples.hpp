#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/charge/record.hpp"

namespace precedent {

struct Sample {
  Signals signals;
  float similarity = kMissing;
  int64_t time_ms = 0;
  bool has_label = false;
  float later_evidence = 0;  // The most that any of its card's charges had in the next day.
};

// Answered charges in time order. When full it keeps every other one, so any history fits in bounded memory.
class Samples {
 public:
  explicit Samples(size_t capacity) : capacity_(capacity) {}

  void add(const Record& record) {
    look_back(record);
    if (seen_++ % stride_ != 0) return;
    recent_[record.charge.card].push_back(seen_ - 1);
    kept_.push_back({record.answer.signals, record.answer.similarity, record.charge.time.unix_ms,
                     record.final_label() != Label::kUnknown});
    if (kept_.size() < capacity_) return;
    for (size_t i = 1; 2 * i < kept_.size(); ++i) kept_[i] = std::move(kept_[2 * i]);
    kept_.resize((kept_.size() + 1) / 2);
    stride_ *= 2;
    std::erase_if(recent_, [&](const auto& card) {
      return std::ranges::none_of(card.second, [&](size_t number) { return number % stride_ == 0; });
    });
  }

  std::span<Sample> kept() { return kept_; }

  // How many charges each kept one stands for.
  size_t stride() const { return stride_; }

 private:
  void look_back(const Record& record) {
    constexpr size_t kMostEarlier = 32;
    const auto found = recent_.find(record.charge.card);
    if (found == recent_.end()) return;
    std::vector<size_t>& numbers = found->second;
    const int64_t time_ms = record.charge.time.unix_ms;
    std::erase_if(numbers, [&](size_t number) {
      return number % stride_ != 0 || kept_[number / stride_].time_ms < time_ms - kDayMs;
    });
    if (numbers.size() > kMostEarlier) numbers.erase(numbers.begin());
    for (const size_t number : numbers) {
      Sample& earlier = kept_[number / stride_];
      if (earlier.time_ms < time_ms)
        earlier.later_evidence = std::max(earlier.later_evidence, record.answer.signals.or_zero(Signal::kEvidence));
    }
  }

  size_t capacity_;
  size_t seen_ = 0;
  size_t stride_ = 1;
  std::vector<Sample> kept_;
  std::unordered_map<CardKey, std::vector<size_t>, CardKeyHash> recent_;  // By their numbers among all that were seen.
};

// Ascending, without the missing ones.
template <class Measure>
std::vector<float> sorted_values(std::span<const Sample> samples, Measure measure) {
  std::vector<float> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) {
    if (const auto value = static_cast<float>(measure(sample)); !std::isnan(value)) values.push_back(value);
  }
  std::ranges::sort(values);
  return values;
}

// The value that at most `count` items of an ascending list exceed.
inline float exceeded_by(const std::vector<float>& sorted, double count) {
  return sorted[sorted.size() - 1 - std::min(static_cast<size_t>(std::max(count, 0.0)), sorted.size() - 1)];
}

// CurveFit::measured_share for a sample of `count`: at least `least`, and enough to cover thirty charges.
inline double measured_share(size_t count, double least) { return std::max(least, 30 / static_cast<double>(count)); }

}  // namespace precedent
