#pragma once

#include <cstdint>

#include <rapidcheck.h>

namespace precedent::test {

// For use within `rc::check`: any number from `least` to `most`, which shrinks towards `least`.
inline int64_t any_between(int64_t least, int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

inline bool one_in(int64_t count) { return any_between(1, count) == count; }

}  // namespace precedent::test
