#pragma once

#include <cstdint>
#include <memory>

#include "engine/base/random.hpp"
#include "store/disk/database.hpp"

namespace precedent::test {

// A RocksDB file system that can fill up, fail, or lose power. It takes creating, renaming and deleting a file to be
// durable at once, and a file's bytes to be durable only once they are synced.
class FaultyDisk {
 public:
  enum class Fault : bool { kNoSpace, kIoError };

  FaultyDisk();
  ~FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;

  DatabaseOptions options(bool sync = true) const { return {.sync = sync, .env = env_.get()}; }
  // Lets so many more writes and syncs through, and fails all later ones. The first to fail is left half written.
  void fail_after(int64_t operations, Fault fault = Fault::kIoError);
  void mend();
  // Drops or tears what was never synced, and mends the disk. Close the store first.
  void lose_power(Random& random);

  struct State;

 private:
  std::shared_ptr<State> state_;
  std::unique_ptr<rocksdb::Env> env_;
};

}  // namespace precedent::test
