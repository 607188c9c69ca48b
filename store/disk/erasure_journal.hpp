#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/charge/charge.hpp"
#include "store/disk/database.hpp"
#include "store/disk/journal.hpp"

namespace precedent {

struct Erasure {
  CardKey card;
  int64_t time_ms = 0;
  uint64_t next_sequence = 0;  // The card's charges with a lower sequence were erased.
};

// Whether the database records an erasure of this very key, at or after a time.
bool was_erased_since(const Database& database, const CardKey& card, int64_t time_ms);

// The journal's erasures that the database lacks, because its last commits failed or were lost.
std::vector<Erasure> unfinished_erasures(const std::filesystem::path& store, const Database& database);

// The erasures that are in the journal, the database, or both.
std::vector<Erasure> all_erasures(const std::filesystem::path& store, const Database& database);

// The erasures whose bytes may still be in the files, as keys to delete once those have been rewritten.
std::vector<std::string> unpurged_erasures(const Database& database);

// A second record of every erasure, written before the database's own, so that damage to the database undoes none.
class ErasureJournal {
 public:
  explicit ErasureJournal(const std::filesystem::path& store);

  static std::vector<Erasure> read(const std::filesystem::path& store);

  void add(const Erasure& erasure);
  // Returns once those that were added are on the disk.
  void save();

 private:
  Journal journal_;
  std::vector<std::string> unsaved_;
};

}  // namespace precedent
