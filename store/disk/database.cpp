#include "store/disk/database.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include <fmt/format.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/snapshot.h>
#include <rocksdb/write_batch.h>

#include "engine/base/errors.hpp"
#include "engine/base/invariant.hpp"
#include "store/disk/callbacks.hpp"
#include "store/disk/changes.hpp"
#include "store/disk/readable_scan.hpp"
#include "store/disk/tuning.hpp"
#include "store/format/keys.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

// Changes whenever a writer adds or drops a file.
std::set<std::pair<std::string, uintmax_t>> manifests(const fs::path& folder) {
  std::set<std::pair<std::string, uintmax_t>> found;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with("MANIFEST")) found.emplace(name, entry.file_size(gone));
  }
  return found;
}

// Whether a manual compaction failed because RocksDB's own is using one of its files, or has just replaced or moved it.
bool lost_to_own_compaction(const rocksdb::Status& status) { return status.IsAborted() || status.IsInvalidArgument(); }

// RocksDB reports a missing CURRENT or MANIFEST as an I/O error, but it is damage that can be repaired.
bool has_list_of_files(const fs::path& folder) {
  return fs::exists(folder / "CURRENT") &&
         std::any_of(fs::directory_iterator(folder), {}, [](const fs::directory_entry& file) {
           return file.path().filename().string().starts_with("MANIFEST-");
         });
}

// What a database shares with its views, on any thread. The pointers never change, and their targets lock themselves.
struct Background {
  std::shared_ptr<HealthListener> listener;
  std::shared_ptr<PurgeFilters> filters = std::make_shared<PurgeFilters>();
  std::atomic<bool> purging_stopped = false;
};

}  // namespace

struct Database::State {
  std::string describe(const rocksdb::Status& status, std::string_view what) const {
    return fmt::format("the store {} {}: {}", folder.parent_path().string(), what, status.ToString());
  }

  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    if (!status.IsCorruption()) throw StoreError(describe(status, "failed"));
    background->listener->note_damage(describe(status, "is damaged"));
    throw DamageError(describe(status, "is damaged"));
  }

  // A secondary instance reads the list of files and then the logs, and would miss a log that was flushed in between.
  // So it tries again if the list changed.
  rocksdb::Status open_secondary(const rocksdb::Options& options) {
    constexpr int kMaxTries = 50;
    for (int tries = 0; tries < kMaxTries; ++tries) {
      db.reset();
      const auto before = manifests(folder);
      rocksdb::DB* opened = nullptr;
      // The second folder is only for a log file, and there is none.
      rocksdb::Status status = rocksdb::DB::OpenAsSecondary(options, folder, folder, &opened);
      db.reset(opened);
      if (manifests(folder) == before) return status;
    }
    return rocksdb::Status::Busy("its files kept changing");
  }

  rocksdb::ReadOptions reading() {
    rocksdb::ReadOptions options;
    options.snapshot = snapshot ? snapshot->snapshot() : nullptr;
    return options;
  }

  rocksdb::ReadOptions scanning(bool one_card) {
    rocksdb::ReadOptions options = reading();
    options.total_order_seek = !one_card;
    options.fill_cache = !one_card;  // Cards have a cache of their own.
    return options;
  }

  void overlay(const Changes::Range& range, FunctionRef<void(Visitor)> stored, Visitor visit) {
    staged->overlay(range, [&](Visitor each) { sealed->overlay(range, stored, each); }, visit);
  }

  void scan(const Changes::Range& range, bool one_card, Visitor visit) {
    overlay(range, [&](Visitor each) { check(scan_range(*db, scanning(one_card), range, each)); }, visit);
  }

  // A file that may still have a value from before `sequence` in one of the ranges, and has not been rewritten.
  std::optional<rocksdb::LiveFileMetaData> next_to_purge(std::span<const KeyRange> ranges, uint64_t sequence,
                                                         const std::set<std::string>& rewritten) const {
    std::vector<rocksdb::LiveFileMetaData> files;
    db->GetLiveFilesMetaData(&files);
    for (const rocksdb::LiveFileMetaData& file : files) {
      const auto overlaps = [&](const KeyRange& range) {
        return range.from <= file.largestkey && file.smallestkey < range.until;
      };
      if (file.smallest_seqno <= sequence && !rewritten.contains(fs::path(file.name).filename()) &&
          std::ranges::any_of(ranges, overlaps))
        return file;
    }
    return std::nullopt;
  }

  // A view from before `sequence` makes RocksDB keep what was deleted since.
  bool has_view_before(uint64_t sequence) const {
    uint64_t oldest = 0;
    db->GetIntProperty(rocksdb::DB::Properties::kOldestSnapshotSequence, &oldest);
    return oldest != 0 && oldest < sequence;
  }

  rocksdb::Status rewrite_files(std::span<const KeyRange> ranges, uint64_t sequence) const {
    constexpr auto kPause = std::chrono::milliseconds(50);
    rocksdb::CompactionOptions options;
    options.compression = rocksdb::kDisableCompressionOption;  // That is, as configured.
    options.max_subcompactions = 1;
    std::set<std::string> rewritten;
    while (const std::optional<rocksdb::LiveFileMetaData> file = next_to_purge(ranges, sequence, rewritten)) {
      if (background->purging_stopped) return rocksdb::Status::Incomplete();
      std::vector<std::string> outputs;
      rocksdb::Status status = file->being_compacted || has_view_before(sequence)
                                   ? rocksdb::Status::Aborted()
                                   : db->CompactFiles(options, {file->name}, file->level, -1, &outputs);
      for (const std::string& output : outputs) rewritten.insert(fs::path(output).filename());

      if (status.ok()) continue;
      if (!lost_to_own_compaction(status) && !status.IsIncomplete()) return status;
      std::this_thread::sleep_for(kPause);
    }
    return rocksdb::Status::OK();
  }

  rocksdb::Status write_sealed() {
    batch.Clear();
    for (const auto& [key, value] : sealed->by_key()) {
      if (rocksdb::Status status = value ? batch.Put(key, *value) : batch.Delete(key); !status.ok()) return status;
    }
    rocksdb::WriteOptions options;
    options.sync = sync;
    return batch.Count() == 0 ? rocksdb::Status::OK() : db->Write(options, &batch);
  }

  fs::path folder;
  bool sync = true;
  std::shared_ptr<Background> background;
  std::shared_ptr<rocksdb::DB> db;
  std::optional<rocksdb::ManagedSnapshot> snapshot;
  std::unique_ptr<Changes> staged = std::make_unique<Changes>();
  // Reads check these before RocksDB until the next seal, so they need not know whether these have been written. Only
  // the thread that stages changes modifies them, and never while `write_sealed` is reading them.
  std::unique_ptr<Changes> sealed = std::make_unique<Changes>();
  rocksdb::WriteBatch batch;  // Only the thread in `write_sealed` uses it.

  std::mutex mutex;
  std::condition_variable written;
  // Guarded by `mutex`. Empty between `seal` and the end of `write_sealed`.
  std::optional<rocksdb::Status> last_write = rocksdb::Status::OK();
};

Database::Database(const fs::path& folder, Mode mode, const DatabaseOptions& options)
    : state_(std::make_unique<State>()) {
  state_->folder = folder;
  state_->sync = options.sync;
  state_->background = std::make_shared<Background>();
  state_->background->listener = std::make_shared<HealthListener>(options.on_damage);
  rocksdb::Options settings = tuned_options(options);
  settings.listeners.push_back(state_->background->listener);
  settings.compaction_filter_factory = state_->background->filters;
  if (mode != Mode::kCreate && !has_list_of_files(folder)) {
    state_->check(rocksdb::Status::Corruption("its database is missing from", folder.filename().string()));
  }
  if (mode == Mode::kFollow) {
    state_->check(state_->open_secondary(settings));
    return;
  }
  settings.create_if_missing = mode == Mode::kCreate;
  rocksdb::DB* opened = nullptr;
  state_->check(mode == Mode::kRead ? rocksdb::DB::OpenForReadOnly(settings, folder, &opened)
                                    : rocksdb::DB::Open(settings, folder, &opened));
  state_->db.reset(opened);
}

Database::Database(std::unique_ptr<State> state) : state_(std::move(state)) {}

Database::~Database() = default;

std::unique_ptr<Database> Database::view() const {
  auto state = std::make_unique<State>();
  state->folder = state_->folder;
  state->background = state_->background;
  state->db = state_->db;
  state->snapshot.emplace(state->db.get());
  return std::unique_ptr<Database>(new Database(std::move(state)));
}

std::optional<std::string> Database::get(std::string_view key) const {
  for (const Changes::Map* changes : {&state_->staged->by_key(), &state_->sealed->by_key()}) {
    if (const auto found = changes->find(key); found != changes->end())
      return std::optional<std::string>(found->second);
  }
  std::string value;
  const rocksdb::Status status = state_->db->Get(state_->reading(), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  state_->check(status);
  return value;
}

void Database::scan(std::string_view prefix, Visitor visit, std::string_view from) const {
  state_->scan({std::max(prefix, from), keys::after(prefix)}, keys::filtered_bytes(prefix) > 0, visit);
}

void Database::scan_back(std::string_view prefix, Visitor visit, std::string_view before) const {
  std::string end = keys::after(prefix);
  if (!before.empty() && (end.empty() || before < end)) end = before;
  state_->scan({prefix, end, true}, false, visit);
}

bool Database::scan_readable(std::string_view prefix, Visitor visit, std::string_view from) const {
  const std::string end = keys::after(prefix);
  const Changes::Range range{std::max(prefix, from), end};
  bool whole = true;
  const auto skipped = [&](const rocksdb::Status& damage) {
    whole = false;
    note_damage(state_->describe(damage, "is damaged"));
  };
  const auto stored = [&](Visitor each) {
    state_->check(scan_round_damage(*state_->db, state_->scanning(false), range, each, skipped));
  };
  state_->overlay(range, stored, [&](std::string_view key, std::string_view value) {
    bool going = true;
    whole = try_reading([&] { going = visit(key, value); }) && whole;
    return going;
  });
  return whole;
}

bool Database::try_reading(FunctionRef<void()> read) const {
  try {
    read();
    return true;
  } catch (const DamageError& error) {
    note_damage(error.what());
    return false;
  }
}

void Database::note_damage(const std::string& cause) const { state_->background->listener->note_damage(cause); }

void Database::put(std::string_view key, std::string_view value) {
  invariant(!state_->snapshot, "a view only reads");
  state_->staged->set(key, value);
}

void Database::erase(std::string_view key) {
  invariant(!state_->snapshot, "a view only reads");
  state_->staged->set(key, std::nullopt);
}

size_t Database::staged_bytes() const { return state_->staged->bytes(); }

void Database::commit() {
  seal();
  write_sealed();
  state_->sealed->clear();
}

void Database::seal() {
  std::unique_lock lock(state_->mutex);
  state_->written.wait(lock, [&] { return state_->last_write.has_value(); });
  // Later changes build on the lost ones, and must not be written without them.
  state_->check(state_->last_write.value_or(rocksdb::Status()));
  state_->last_write.reset();
  state_->sealed->clear();
  state_->sealed.swap(state_->staged);
}

void Database::write_sealed() {
  rocksdb::Status status = rocksdb::Status::MemoryLimit();
  try {
    status = state_->write_sealed();
  } catch (const std::bad_alloc&) {  // `seal` must not be left waiting.
  }
  {
    const std::lock_guard lock(state_->mutex);
    state_->last_write = status;
  }
  state_->written.notify_one();
  state_->check(status);
}

void Database::flush() { state_->check(state_->db->Flush({})); }

bool Database::purge(std::span<const KeyRange> ranges,
                     const std::function<bool(std::string_view key, std::string_view value)>& suspect) {
  state_->snapshot.reset();
  rocksdb::DB& db = *state_->db;
  const uint64_t sequence = db.GetLatestSequenceNumber();
  flush();
  // The deletion itself is mostly in another file, so each value is looked up.
  state_->background->filters->set([&](std::string_view key, std::string_view value) {
    if (!suspect(key, value)) return false;
    std::string current;
    const rocksdb::Status status = db.Get({}, key, &current);
    return status.IsNotFound() || (status.ok() && current != value);
  });
  const rocksdb::Status status = state_->rewrite_files(ranges, sequence);
  state_->background->filters->set({});
  if (!status.IsIncomplete()) state_->check(status);
  return status.ok();
}

void Database::stop_purging() {
  state_->background->purging_stopped = true;
  state_->db->DisableManualCompaction();
}

void Database::compact_newest() {
  constexpr auto kPause = std::chrono::milliseconds(50);
  flush();
  rocksdb::DB& db = *state_->db;
  rocksdb::CompactionOptions options;
  options.compression = rocksdb::kDisableCompressionOption;
  options.output_file_size_limit = db.GetOptions().target_file_size_base;
  while (health().damaged_places == 0) {
    rocksdb::ColumnFamilyMetaData levels;
    db.GetColumnFamilyMetaData(&levels);
    std::vector<std::string> newest;
    for (const rocksdb::SstFileMetaData& file : levels.levels.front().files) newest.push_back(file.name);
    uint64_t base_level = 0;
    if (newest.empty() || !db.GetIntProperty(rocksdb::DB::Properties::kBaseLevel, &base_level)) return;
    const rocksdb::Status status = db.CompactFiles(options, newest, static_cast<int>(base_level));
    if (status.ok() || status.IsCorruption()) return;
    if (!lost_to_own_compaction(status)) state_->check(status);
    std::this_thread::sleep_for(kPause);
  }
}

void Database::compact() {
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  state_->check(state_->db->CompactRange(options, nullptr, nullptr));
}

void Database::repair(const fs::path& folder) {
  if (const rocksdb::Status status = rocksdb::RepairDB(folder, tuned_options({})); !status.ok())
    throw StoreError("nothing could be read from the store's files: " + status.ToString());
}

Database::Health Database::health() const { return state_->background->listener->health(); }

uint64_t Database::disk_bytes() const {
  uint64_t bytes = 0;
  state_->db->GetIntProperty(rocksdb::DB::Properties::kTotalSstFilesSize, &bytes);
  return bytes;
}

}  // namespace precedent
