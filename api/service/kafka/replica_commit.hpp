#pragma once

#include <span>

#include "store/group_commit.hpp"

namespace precedent {

// Adds to a replica's commit its new position and digest, and the answers that are to be published. Throws InputError
// if the commit must not be made, because the store is damaged or has diverged from the other nodes'.
void record_in_replica(std::span<const Work> works, DiskStore& store);

}  // namespace precedent
