#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "store/disk/database.hpp"
#include "store/disk/erasure_journal.hpp"

namespace precedent {

struct Rebuilt {
  size_t charges = 0;
  size_t lost_charges = 0;    // A lower bound: only those that the timeline still names.
  uint64_t ever_learned = 0;  // Including charges that have expired or been erased.
  bool met_damage = false;
  bool lost_files = false;  // Perhaps a whole table, or part of a log.
};

// Writes a new database from the records that can be read in an old one. Every index is made afresh, and so is each
// entry, so that the result is sound whatever was lost. Nothing that the erasures took comes back. With the hashing key
// it also brings text up to format 3, and hashes the named attributes.
Rebuilt rebuild(const Database& from, std::span<const Erasure> erasures, const std::filesystem::path& folder,
                const std::string& hashing_key = "", std::span<const std::string> hashed = {});

}  // namespace precedent
