#pragma once

#include <filesystem>

#include "store/care/rebuild.hpp"
#include "store/disk/store_folder.hpp"

// A database is rebuilt beside the old one and takes over in one rename, so an interrupted run leaves the store as it
// was.
namespace precedent {

// Brings a store of an earlier format up to date, if the folder has its hashing key. Throws DamageError, and changes
// nothing, if that would lose something.
void upgrade(StoreFolder& folder);

// Replaces the store's database with a sound one of all that can be read.
Rebuilt salvage(StoreFolder& folder);

// The same into an empty folder, from a store or backup that stays as it is, and may be in use. It writes no marker,
// and returns the one that the copy needs.
Marker salvage_into(const std::filesystem::path& store, const std::filesystem::path& folder, Rebuilt& result);

}  // namespace precedent
