#pragma once

#include <filesystem>
#include <stop_token>

#include "store/disk/store_options.hpp"
#include "store/rebuild/rebuild.hpp"

namespace precedent {

// Both make a new folder, which appears whole or not at all. Neither needs the hashing key, and no backup holds it.

// The backup is the store as it was at one moment, and the store may be in use. Of a damaged store it has what
// can be read, which the result then describes. If it is stopped, it throws.
Rebuilt back_up(const std::filesystem::path& store, const std::filesystem::path& backup,
                const std::stop_token& stop = {});

// Checks the backup's checksums, then repeats the erasures that `later`, a store or backup, records, if it is given.
// Returns the number of cards that this erased. With `later`, a replica's backup gives an ordinary store.
size_t restore(const std::filesystem::path& backup, const std::filesystem::path& store,
               const std::filesystem::path& later, const StoreOptions& options);

}  // namespace precedent
