#pragma once

#include <array>

namespace precedent {

struct ColumnKind;

// Every kind of column. Each is defined in a file of its own, in engine/encode/kinds.
#define PRECEDENT_COLUMN_KINDS(X) \
  X(kIdentity)                    \
  X(kCategory)                    \
  X(kMagnitude)                   \
  X(kOrdinal)                     \
  X(kBoolean)                     \
  X(kCycle)                       \
  X(kSet)                         \
  X(kText)

namespace kinds {

#define PRECEDENT_DECLARE(kind) extern const ColumnKind kind;
PRECEDENT_COLUMN_KINDS(PRECEDENT_DECLARE)
#undef PRECEDENT_DECLARE

#define PRECEDENT_ADDRESS(kind) &(kind),
inline constexpr std::array kAll{PRECEDENT_COLUMN_KINDS(PRECEDENT_ADDRESS)};
#undef PRECEDENT_ADDRESS

}  // namespace kinds

}  // namespace precedent
