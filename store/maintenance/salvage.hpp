#pragma once

#include <filesystem>

#include "store/disk/store_folder.hpp"
#include "store/rebuild/rebuild.hpp"

// A database is rebuilt beside the old one and takes over in one rename, so an interrupted run leaves the store as it
// was.
namespace precedent {

// Replaces the store's database with a sound one of all that can be read.
Rebuilt salvage(StoreFolder& folder);

// The same into an empty folder, from a store or backup that stays as it is, and may be in use. It writes no marker,
// and returns the one that the copy needs.
Marker salvage_into(const std::filesystem::path& store, const std::filesystem::path& folder, Rebuilt& result);

}  // namespace precedent
