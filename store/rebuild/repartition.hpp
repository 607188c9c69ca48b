#pragma once

#include <filesystem>
#include <span>

#include "store/disk/database.hpp"

namespace precedent {

// Builds new databases, one for each partition, from all the partitions of another number. One whole store is one
// partition. What is seen across cards is taken from the source that holds each charge, so it does not matter if the
// last shared changes never arrived. None of the new ones is a replica. Returns the number of charges.
size_t repartition(std::span<Database* const> sources, std::span<const std::filesystem::path> folders);

}  // namespace precedent
