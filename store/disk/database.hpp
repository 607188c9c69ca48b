#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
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

  rocksdb::Env* env = nullptr;  // Another file system, to inject faults.
  // Told once of each damaged place that is met, on any thread.
  std::function<void(const std::string& cause)> on_damage{};
};

// Ordered keys and values in RocksDB. Changes are staged, seen by later reads, and written together by `commit`.
// Any number of threads may read while none changes it; others take a `view`. Every failure is a StoreError,
// and one that is a DamageError leaves all other keys usable.
class Database {
 public:
  enum class Mode : uint8_t {
    kCreate,
    kWrite,
    kRead,    // While nothing writes to it.
    kFollow,  // As it was at one moment, even while another process writes to it.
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

  // The same upwards, skipping what is damaged and any value for which `visit` throws DamageError. False if it did
  // skip.
  bool scan_readable(std::string_view prefix, Visitor visit, std::string_view from = {}) const;

  // Runs a read. False, with the damage reported, if it threw DamageError.
  bool try_reading(FunctionRef<void()> read) const;
  void note_damage(const std::string& cause) const;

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

  // The keys from `from` up to but without `until`.
  struct KeyRange {
    std::string from;
    std::string until;
  };

  // Rewrites the files that overlap the ranges, one at a time and each where it is, without those of the suspect values
  // that have been deleted or replaced. A view may call it, but loses its snapshot. False if it was stopped.
  bool purge(std::span<const KeyRange> ranges,
             const std::function<bool(std::string_view key, std::string_view value)>& suspect);
  // Any thread may call this, on the database or any view. No purge runs after it.
  void stop_purging();

  // Does now the compaction of the newest files that is soon due. Each of those files spans all cards, so until then a
  // card is slow to read and to purge.
  void compact_newest();

  // Merges all files into the last level.
  void compact();

  // Makes a database that will not open into one that does, of what its files still hold. Work on a copy.
  static void repair(const std::filesystem::path& folder);

  // Counted since the database was opened.
  struct Health {
    size_t damaged_places = 0;
    uint64_t write_stalls = 0;
    bool is_stalled = false;  // Writes are being held back until flushes and compactions catch up.
  };
  Health health() const;
  uint64_t disk_bytes() const;

 private:
  struct State;
  explicit Database(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace precedent
