#pragma once

#include <cmath>
#include <cstdint>

#include <fmt/format.h>

#include "engine/base/random.hpp"
#include "engine/charge/charge.hpp"

namespace precedent::bench {

inline constexpr int64_t kStartMs = 20'089 * kDayMs;

// A charge with the fields of the Sparkov file, at the same lengths. Its card is not set.
inline Charge sparkov_like(Random& random, uint64_t card, int64_t time_ms) {
  const uint64_t merchant = random.below(700);
  Random home(card);
  Charge charge;
  charge.id = fmt::format("{:016x}{:016x}", random.next(), random.next());
  charge.time.unix_ms = time_ms / kSecondMs * kSecondMs;
  charge.amount.ticks = 100 * std::llround(100 + 4000 * std::exp(random.normal()));
  charge.merchant = fmt::format("merchant {:08x} Ltd", static_cast<uint32_t>(Random(merchant).next()));
  charge.category = fmt::format("category_{}", merchant % 14);
  charge.place = {home.between(30'000'000, 48'000'000) + random.between(-1'000'000, 1'000'000),
                  home.between(-120'000'000, -75'000'000) + random.between(-1'000'000, 1'000'000)};
  return charge;
}

}  // namespace precedent::bench
