#include "store/index/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <limits>
#include <numeric>

#include "engine/base/prefetch.hpp"
#include "engine/recall/vector_index.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "store/index/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace precedent::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Narrow = hn::CappedTag<int16_t, kVectorChunk>;
using Wide = hn::CappedTag<int32_t, kVectorChunk / 2>;

// The dot product, spread over the lanes.
HWY_INLINE auto partial_dot(const int16_t* a, const int16_t* b, size_t length) {
  auto even = hn::Zero(Wide());
  auto odd = hn::Zero(Wide());
  HWY_UNROLL(6)
  for (size_t i = 0; i < length; i += hn::Lanes(Narrow())) {
    even = hn::ReorderWidenMulAccumulate(Wide(), hn::LoadU(Narrow(), a + i), hn::LoadU(Narrow(), b + i), even, odd);
  }
  return hn::RearrangeToOddPlusEven(even, odd);
}

HWY_INLINE int32_t dot(const int16_t* a, const int16_t* b, size_t length) {
  return hn::GetLane(hn::SumOfLanes(Wide(), partial_dot(a, b, length)));
}

#if HWY_TARGET != HWY_SCALAR
// Adding up one vector's lanes costs more than its products. This adds up those of `Rows` rows together, folding two
// vectors into one at each step, so that with as many rows as lanes each lane ends with one row's sum.
template <size_t Rows>
HWY_INLINE auto folded_dots(const int16_t* query, const int16_t* rows, size_t stride, size_t length) {
  if constexpr (Rows == 1) {
    return partial_dot(query, rows, length);
  } else {
    const auto low = folded_dots<Rows / 2>(query, rows, stride, length);
    const auto high = folded_dots<Rows / 2>(query, rows + Rows / 2 * stride, stride, length);
    return hn::Add(hn::ConcatEven(Wide(), high, low), hn::ConcatOdd(Wide(), high, low));
  }
}
#endif

// With the length known when compiling, the query stays in registers.
template <size_t Length>
HWY_INLINE void closeness_of(std::span<const int16_t> query, const int16_t* HWY_RESTRICT rows, size_t stride,
                             std::span<const int32_t> halves, int32_t* HWY_RESTRICT out) {
  constexpr size_t kRowsAhead = 32;
  prefetch(rows, std::min(kRowsAhead, halves.size()) * stride * sizeof(int16_t));
  const size_t length = Length != 0 ? Length : query.size();
  size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr size_t kLanes = hn::MaxLanes(Wide());
  for (; hn::Lanes(Wide()) == kLanes && row + kLanes <= halves.size(); row += kLanes) {
    // The processor's own prefetcher starts late on a block this short, and stops at every page.
    if (row + kRowsAhead + kLanes <= halves.size())
      prefetch(rows + (row + kRowsAhead) * stride, kLanes * stride * sizeof(int16_t));
    const auto dots = folded_dots<kLanes>(query.data(), rows + row * stride, stride, length);
    hn::StoreU(hn::Sub(dots, hn::LoadU(Wide(), halves.data() + row)), Wide(), out + row);
  }
#endif
  for (; row < halves.size(); ++row) out[row] = dot(query.data(), rows + row * stride, length) - halves[row];
}

void closeness(std::span<const int16_t> query, const int16_t* rows, size_t stride, std::span<const int32_t> halves,
               int32_t* out) {
  if (query.size() == 2 * kVectorChunk) return closeness_of<2 * kVectorChunk>(query, rows, stride, halves, out);
  if (query.size() == 3 * kVectorChunk) return closeness_of<3 * kVectorChunk>(query, rows, stride, halves, out);
  closeness_of<0>(query, rows, stride, halves, out);
}

size_t shortlist(int32_t* values, size_t count, size_t wanted, uint32_t* positions) {
  constexpr size_t kGroups = kSlack;
  if (count <= 2 * wanted || wanted > kGroups) {
    std::iota(positions, positions + count, 0U);
    return count;
  }
  // Deal the values into groups. If `wanted` groups have a value of at least x, so do `wanted` values.
  const size_t lanes = hn::Lanes(Wide());
  std::fill_n(values + count, kSlack, std::numeric_limits<int32_t>::min());
  std::array<int32_t, kGroups> highest;
  for (size_t group = 0; group < kGroups; group += lanes) {
    auto best = hn::LoadU(Wide(), values + group);
    for (size_t i = kGroups; i < count; i += kGroups) best = hn::Max(best, hn::LoadU(Wide(), values + i + group));
    hn::StoreU(best, Wide(), highest.data() + group);
  }
  auto bars = hn::Set(Wide(), std::numeric_limits<int32_t>::min());
  for (size_t group = 0; group < kGroups; group += lanes) {
    const auto own = hn::LoadU(Wide(), highest.data() + group);
    auto minus_lower = hn::Zero(Wide());
    HWY_UNROLL(8)
    for (const int32_t other : highest) {
      minus_lower = hn::Add(minus_lower, hn::VecFromMask(Wide(), hn::Lt(hn::Set(Wide(), other), own)));
    }
    const auto enough =
        hn::Gt(minus_lower, hn::Set(Wide(), static_cast<int32_t>(wanted) - static_cast<int32_t>(kGroups) - 1));
    bars = hn::IfThenElse(enough, hn::Max(bars, own), bars);
  }
  const auto bar = hn::MaxOfLanes(Wide(), bars);
  // Not by Compress, for which GCC copies a kilobyte of table on every call under AVX2.
  size_t found = 0;
  for (size_t start = 0; start < count; start += kGroups) {
    uint64_t below = count - start < kGroups ? ~uint64_t{0} << (count - start) : 0;
    HWY_UNROLL(8)
    for (size_t i = 0; i < kGroups; i += lanes) {
      std::array<uint8_t, sizeof(uint64_t)> bits;
      hn::StoreMaskBits(Wide(), hn::Lt(hn::LoadU(Wide(), values + start + i), bar), bits.data());
      for (size_t lane = 0; lane < lanes; lane += CHAR_BIT) below |= uint64_t{bits[lane / CHAR_BIT]} << (i + lane);
    }
    for (uint64_t in = ~below; in != 0; in &= in - 1) {
      positions[found++] = static_cast<uint32_t>(start) + static_cast<uint32_t>(std::countr_zero(in));
    }
  }
  return found;
}

void sort_descending(int64_t* keys, size_t count, int64_t* out) {
  const hn::CappedTag<int64_t, kVectorChunk / 4> tag;
  const size_t lanes = hn::Lanes(tag);
  std::fill_n(keys + count, lanes, 0);
  std::array<int64_t, kVectorChunk / 4> minus_ranks;
  for (size_t start = 0; start < count; start += lanes) {
    const auto own = hn::LoadU(tag, keys + start);
    auto minus_higher = hn::Zero(tag);
    HWY_UNROLL(4)
    for (size_t other = 0; other < count; ++other) {
      minus_higher = hn::Add(minus_higher, hn::VecFromMask(tag, hn::Gt(hn::Set(tag, keys[other]), own)));
    }
    hn::StoreU(minus_higher, tag, minus_ranks.data());
    for (size_t lane = 0; lane < std::min(lanes, count - start); ++lane) out[-minus_ranks[lane]] = keys[start + lane];
  }
}

}  // namespace precedent::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace precedent::kernels {

HWY_EXPORT(dot);
HWY_EXPORT(closeness);
HWY_EXPORT(shortlist);
HWY_EXPORT(sort_descending);

int32_t dot(const int16_t* a, const int16_t* b, size_t length) { return HWY_DYNAMIC_DISPATCH(dot)(a, b, length); }

void closeness(std::span<const int16_t> query, const int16_t* rows, size_t stride, std::span<const int32_t> halves,
               int32_t* out) {
  HWY_DYNAMIC_DISPATCH(closeness)(query, rows, stride, halves, out);
}

size_t shortlist(int32_t* values, size_t count, size_t wanted, uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(shortlist)(values, count, wanted, positions);
}

void sort_descending(int64_t* keys, size_t count, int64_t* out) {
  HWY_DYNAMIC_DISPATCH(sort_descending)(keys, count, out);
}

}  // namespace precedent::kernels
#endif
