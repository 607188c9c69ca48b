#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace precedent {

// Scales to unit length, and returns false for a zero vector, which stays as it is.
bool normalise(std::span<float> vector);

// A pseudo-random unit vector seeded by SHA-256 of "column:value". Equal on every machine.
void identity_vector(std::string_view column, std::string_view value, std::span<float> out);

// Fractional power encoding of a logarithm. The frequencies are evenly spaced under a Gaussian envelope, not drawn at
// random, so that even a small block's cosine is a smooth bell that falls all the way to a ratio of a million.
class SmoothScale {
 public:
  SmoothScale(size_t size, double bandwidth, double unit);

  void encode(double value, std::span<float> out) const;

 private:
  double unit_;
  double spacing_;
  std::vector<double> amplitudes_;
};

}  // namespace precedent
