#include "engine/encode/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "engine/base/hash.hpp"
#include "engine/base/random.hpp"

namespace precedent {

bool normalise(std::span<float> vector) {
  // Skips trailing zeros, which missing columns leave, because the sum below is serial and so slow.
  constexpr size_t kBlock = 16;
  const auto is_blank = [](std::span<const float, kBlock> block) {
    uint32_t bits = 0;
    for (const float component : block) bits |= std::bit_cast<uint32_t>(component);
    return bits == 0;
  };
  while (vector.size() >= kBlock && is_blank(vector.last<kBlock>())) vector = vector.first(vector.size() - kBlock);
  double squares = 0;
  for (const double component : vector) squares += component * component;
  if (!(squares > 0)) return false;
  const double scale = 1 / std::sqrt(squares);
  for (float& component : vector) component = static_cast<float>(component * scale);
  return true;
}

void identity_vector(std::string_view column, std::string_view value, std::span<float> out) {
  const Digest digest = sha256(std::string(column).append(":").append(value));
  uint64_t seed = 0;
  for (size_t i = 0; i < sizeof seed; ++i) seed = seed << 8 | digest[i];
  Random random(seed);
  for (float& component : out) component = static_cast<float>(random.normal());
  normalise(out);
}

SmoothScale::SmoothScale(size_t size, double bandwidth, double unit) : unit_(unit), amplitudes_(size / 2) {
  constexpr double kEnvelopeDeviations = 3.2;
  const double step = kEnvelopeDeviations / static_cast<double>(std::max<size_t>(amplitudes_.size(), 1));
  spacing_ = step / bandwidth;
  double total = 0;
  for (size_t i = 0; i < amplitudes_.size(); ++i) {
    const double deviations = (static_cast<double>(i) + 0.5) * step;
    amplitudes_[i] = std::exp(-deviations * deviations / 2);
    total += amplitudes_[i];
  }
  for (double& amplitude : amplitudes_) amplitude = std::sqrt(amplitude / total);
}

void SmoothScale::encode(double value, std::span<float> out) const {
  constexpr double kLargest = 1e100;  // Keeps the logarithm finite for any finite value and unit.
  const double half_turn = std::copysign(std::log1p(std::min(std::abs(value) / unit_, kLargest)), value) * spacing_ / 2;
  double cosine = std::cos(half_turn);
  double sine = std::sin(half_turn);
  // Each frequency is the last one turned once more, which spares a sine and cosine apiece.
  const double turn_cosine = cosine * cosine - sine * sine;
  const double turn_sine = 2 * sine * cosine;
  for (size_t i = 0; i < amplitudes_.size(); ++i) {
    out[2 * i] = static_cast<float>(amplitudes_[i] * cosine);
    out[2 * i + 1] = static_cast<float>(amplitudes_[i] * sine);
    const double turned = cosine * turn_cosine - sine * turn_sine;
    sine = sine * turn_cosine + cosine * turn_sine;
    cosine = turned;
  }
}

}  // namespace precedent
