#pragma once

#include <cstddef>

namespace precedent {

// Asks the processor for bytes that are about to be read.
[[gnu::always_inline]] inline void prefetch(const void* start, size_t bytes) {
  constexpr size_t kCacheLine = 64;
  for (size_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(static_cast<const char*>(start) + at);
}

}  // namespace precedent
