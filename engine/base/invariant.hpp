#pragma once

#include <cstdio>
#include <cstdlib>

namespace precedent {

// Checks what a header promises or demands, in every build. A broken invariant is a bug, and going on could store a
// wrong answer, so it stops the program. Bad input and damaged bytes are errors instead.
inline void invariant(bool holds, const char* statement) {
  if (holds) [[likely]]
    return;
  static_cast<void>(std::fprintf(stderr, "precedent: a bug broke an invariant: %s\n", statement));
  std::abort();
}

}  // namespace precedent
