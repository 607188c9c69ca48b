#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "engine/base/hash.hpp"
#include "store/disk/database.hpp"
#include "store/disk/erasure_journal.hpp"
#include "store/disk/store_folder.hpp"

namespace precedent {

// A store or backup as it stands at one moment, even while it is being served.
struct StoreReading {
  explicit StoreReading(const std::filesystem::path& path);

  Marker marker;
  std::unique_ptr<Database> database;
  // Cards that the journal has erased, and the database still has. A rebuilt copy leaves them out.
  std::vector<Erasure> unfinished;
};

// A hidden folder beside the wanted one, which takes its name on `finish`, and is otherwise deleted.
class DraftFolder {
 public:
  explicit DraftFolder(const std::filesystem::path& wanted);
  ~DraftFolder();
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  void finish() const;

 private:
  std::filesystem::path wanted_;
  std::filesystem::path path_;
};

// A checksum of keys and values, in order.
class ContentChecksum {
 public:
  void add(std::string_view key, std::string_view value) {
    sum_ = quick_hash(value, quick_hash(key, sum_ + key.size()));
  }
  std::string text() const { return std::to_string(sum_); }

 private:
  uint64_t sum_ = 0;
};

// Fills a new database in bounded memory. Nothing is promised to be on the disk until `finish`.
class DatabaseBuilder {
 public:
  explicit DatabaseBuilder(const std::filesystem::path& folder)
      : database_(folder, Database::Mode::kCreate, {.sync = false}) {}

  void put(std::string_view key, std::string_view value);
  void finish();

  // For changes of other kinds. Call `commit_if_full` between them.
  Database& database() { return database_; }
  void commit_if_full();

 private:
  Database database_;
};

}  // namespace precedent
