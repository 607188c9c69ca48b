#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

namespace precedent {

// std::ranges::lower_bound, for a value that is likely to be near the end. It touches few cache lines if it is.
template <class List, class Value, class Key>
auto lower_bound_from_end(List& sorted, const Value& value, Key key) {
  auto end = sorted.end();
  for (ptrdiff_t step = 1; end - sorted.begin() > step; end -= step, step *= 2) {
    if (std::invoke(key, *(end - step)) < value) return std::ranges::lower_bound(end - step + 1, end, value, {}, key);
  }
  return std::ranges::lower_bound(sorted.begin(), end, value, {}, key);
}

}  // namespace precedent
