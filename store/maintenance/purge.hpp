#pragma once

#include <span>
#include <string>

#include "store/disk_store.hpp"

namespace precedent {

// Rewrites the files that held erased cards, which `unpurged_erasures` lists. It takes a while, so a service does it on
// a view, in the background. False if it was stopped.
bool purge_files(Database& database, std::span<const std::string> unpurged);

// Does a whole purge at once, for a store that is not being served.
void purge_erasures(DiskStore& store);

}  // namespace precedent
