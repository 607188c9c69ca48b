#include "engine/signals/attempts.hpp"

namespace precedent {

namespace {

// A row weighs four times as much for each block that agrees, down to a millionth of the best row.
constexpr uint32_t kBitsPerBlock = 2;
constexpr uint32_t kBestRowBits = 20;

}  // namespace

bool BlockReconstruction::weigh(const SeenAttempts& seen, std::span<const uint16_t> compared, size_t most) {
  seen_ = &seen;
  weights_.assign(std::min(most, seen.matured - seen.first), 1);
  if (weights_.empty()) return false;
  for (const uint16_t cell : compared) {
    const uint32_t own = seen.attempt.cells[cell];
    const std::span<const uint32_t> column = cells(cell);
    for (size_t i = 0; i < column.size(); ++i) weights_[i] += is_same_value(column[i], own) ? kBitsPerBlock : 0;
  }
  const std::span<const uint32_t> flags = cells(Attempt::kFlags);
  for (size_t i = 0; i < flags.size(); ++i) weights_[i] = (flags[i] & Attempt::kFraud) != 0 ? 0 : weights_[i];
  const uint32_t best = std::ranges::max(weights_);
  total_ = 0;
  for (uint32_t& weight : weights_) {
    weight = weight == 0 ? 0 : 1U << (kBestRowBits - std::min(kBestRowBits, best - weight));
    total_ += weight;
  }
  return total_ > 0;
}

uint32_t BlockReconstruction::agreeing(size_t cell) const {
  const uint32_t own = seen_->attempt.cells[cell];
  const std::span<const uint32_t> column = cells(cell);
  uint32_t same = 0;
  for (size_t i = 0; i < column.size(); ++i)
    same += weights_[i] & -static_cast<uint32_t>(is_same_value(column[i], own));
  return same;
}

float BlockReconstruction::share(size_t cell) const {
  return static_cast<float>(agreeing(cell)) / static_cast<float>(total_);
}

float BlockReconstruction::rebuilt(size_t cell) const {
  const uint32_t same = agreeing(cell);
  // The block itself must have no say in which rows are alike.
  const float unweighted = static_cast<float>(same) / (1 << kBitsPerBlock);
  return unweighted / (unweighted + static_cast<float>(total_ - same));
}

Spread BlockReconstruction::number(size_t cell) const {
  const std::span<const uint32_t> column = cells(cell);
  Spread spread;
  for (size_t i = 0; i < column.size(); ++i) spread.add(number_in(column[i]), column[i] == 0 ? 0 : weights_[i]);
  return spread;
}

Spread BlockReconstruction::amount() const {
  const std::span<const uint32_t> column = cells(Attempt::kAmount);
  uint64_t sum = 0;
  for (size_t i = 0; i < column.size(); ++i) sum += uint64_t{column[i]} * weights_[i];
  return {static_cast<double>(total_), static_cast<double>(sum) / Attempt::kSteps};
}

}  // namespace precedent
