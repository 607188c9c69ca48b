#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/recall/storage.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// The changes that a partition has yet to tell the others, numbered from zero. They are stored, and sent, in chunks:
// the first one's number, and then each with its length. Replicas number them alike, and may cut the chunks
// differently.
class SharedOutbox {
 public:
  SharedOutbox(Database& database, Progress& progress) : database_(database), progress_(progress) {}

  void add(const SharedChange& change);
  void save();

 private:
  Database& database_;
  Progress& progress_;
  std::string chunk_;
};

// Appends the chunks that have the changes from a number on, each with its length, until `bytes` is fairly full.
// Returns the number after the last.
uint64_t read_shared_chunks(const Database& database, uint64_t from, std::string& bytes);

// Deletes the chunks from `from` on whose changes all lie before `until`. Returns where to go on.
uint64_t trim_shared_chunks(Database& database, uint64_t from, uint64_t until);

// Visits the changes in those bytes that follow on from `next`, and moves that past them. Throws DamageError.
void each_new_change(std::string_view chunks, uint64_t& next, FunctionRef<void(SharedChange)> visit);

}  // namespace precedent
