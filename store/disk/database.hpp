#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/function_ref.hpp"

namespace rocksdb {
class Env;
}

namespace precedent {

struct DatabaseOptions {
  // Whether a commit waits for the disk. Without it a power cut loses the latest commits, though never part of one.
  bool sync = true;

  // Whether flushes and compactions run only on a core that has nothing else to do. It holds for the whole process.
  bool upkeep_yields = false;
  rocksdb::Env* env = nullptr;  // Another file system, to inject faults.
};

// Ordered keys and values in RocksDB. Changes are staged, seen by later reads, and written together by `commit`.
// Any number of threads may read while none changes it; others take a `view`. Every failure is a StoreError.
class Database {
 public:
  enum class Mode : uint8_t {
    kCreate,
    kWrite,
    kRead,  // As it was at one moment, even while another process writes to it.
  };

  // Return false to stop. The views last until the visitor returns, and it must not change the database.
  using Visitor = FunctionRef<bool(std::string_view key, std::string_view value)>;

  Database(const std::filesystem::path& folder, Mode mode, const DatabaseOptions& options = {});
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  // What has been committed so far, for another thread to read. Any thread may ask. It keeps the database open.
  std::unique_ptr<Database> view() const;

  std::optional<std::string> get(std::string_view key) const;

  // Visits the keys that start with `prefix`: upwards from `from`, or downwards from below `before`.
  void scan(std::string_view prefix, Visitor visit, std::string_view from = {}) const;
  void scan_back(std::string_view prefix, Visitor visit, std::string_view before = {}) const;

  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  size_t staged_bytes() const;
  void commit();
  // The same in two steps, so that another thread can wait for the disk while this one goes on. `seal` sets the staged
  // changes aside, once those before them are written. Each call to it needs one to `write_sealed`, from any thread.
  void seal();
  void write_sealed();

  // Moves everything committed from the log into synced table files.
  void flush();

  // Rewrites the files that hold this prefix, so that its deleted values are gone from the disk. Call `flush` first.
  // A view may do both, and gives up its moment to do so.
  void purge(std::string_view prefix);

  void verify_checksums() const;
  uint64_t disk_bytes() const;

 private:
  struct State;
  explicit Database(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace precedent
