#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The scan's inner loops, compiled for each instruction set and chosen at run time. All are exact, so every set gives
// the same result. Lengths and strides are multiples of kVectorChunk.
namespace precedent::kernels {

// Arrays that `shortlist` and `sort_descending` work on need this many spare elements past their end.
inline constexpr size_t kSlack = 64;

int32_t dot(const int16_t* a, const int16_t* b, size_t length);

// out[i] = query · row i − halves[i]. With half of each row's squared length, that orders rows by distance.
void closeness(std::span<const int16_t> query, const int16_t* rows, size_t stride, std::span<const int32_t> halves,
               int32_t* out);

// Writes the positions of the highest values, ascending: at least `wanted` of them, or all, and seldom twice that.
// Every value that is left out is below every one that is in. Returns how many.
size_t shortlist(int32_t* values, size_t count, size_t wanted, uint32_t* positions);

// For a few distinct keys, by counting, which never mispredicts a branch.
void sort_descending(int64_t* keys, size_t count, int64_t* out);

}  // namespace precedent::kernels
