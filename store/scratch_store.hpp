#pragma once

#include <memory>

#include "engine/recall/storage.hpp"
#include "store/disk/store_options.hpp"

namespace precedent {

// Storage for a run that keeps nothing. It is in memory if so many charges fit there, and otherwise in a folder in
// TMPDIR, which goes with it. The scores are the same either way. The caller's ids must be distinct.
std::shared_ptr<Storage> scratch_store(const StoreOptions& options, size_t charges);

}  // namespace precedent
