#pragma once

#include "store/format/bytes.hpp"
#include "store/group_commit.hpp"

namespace precedent {

// What came of stored work, as bytes, for a node that does not hold its partition. It has no events' operations.
void write_result(Writer& out, const Work& work);
// Throws DamageError.
Work read_result(Reader& in);

}  // namespace precedent
