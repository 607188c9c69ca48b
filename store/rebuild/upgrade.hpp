#pragma once

#include <span>
#include <string>

#include "store/disk/store_folder.hpp"

namespace precedent {

// Brings a store of an earlier format up to date, if the folder has its hashing key. Throws DamageError, and changes
// nothing, if that would lose something.
void upgrade(StoreFolder& folder, std::span<const std::string> hashed);

}  // namespace precedent
