#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/charge/record.hpp"

namespace precedent {

struct Sample {
  Signals signals;
  float similarity = kMissing;
  int64_t time_ms = 0;
  bool has_label = false;
};

// Answered charges in time order. When full it keeps every other one, so any history fits in bounded memory.
class Samples {
 public:
  explicit Samples(size_t capacity) : capacity_(capacity) {}

  void add(const Record& record) {
    if (seen_++ % stride_ != 0) return;
    kept_.push_back({record.answer.signals, record.answer.similarity, record.charge.time.unix_ms,
                     record.final_label() != Label::kUnknown});
    if (kept_.size() < capacity_) return;
    for (size_t i = 1; 2 * i < kept_.size(); ++i) kept_[i] = std::move(kept_[2 * i]);
    kept_.resize((kept_.size() + 1) / 2);
    stride_ *= 2;
  }

  std::span<Sample> kept() { return kept_; }

  // How many charges each kept one stands for.
  size_t stride() const { return stride_; }

 private:
  size_t capacity_;
  size_t seen_ = 0;
  size_t stride_ = 1;
  std::vector<Sample> kept_;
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
