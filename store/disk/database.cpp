#include "store/disk/database.hpp"

#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/snapshot.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <rocksdb/write_batch.h>
#include <condition_variable>
#include <mutex>
#include "engine/base/errors.hpp"
#include "store/disk/changes.hpp"
#include "store/disk/tuning.hpp"
#include "store/format/keys.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

// Changes whenever a writer adds or drops a file.
std::set<std::pair<std::string, uintmax_t>> manifests(const fs::path& folder) {
  std::set<std::pair<std::string, uintmax_t>> found;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with("MANIFEST")) found.emplace(name, entry.file_size(gone));
  }
  return found;
}

}  // namespace

struct Database::State {
  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    throw StoreError(fmt::format("the store {} {}: {}", folder.parent_path().string(),
                                 status.IsCorruption() ? "is damaged" : "failed", status.ToString()));
  }

  // A reader holds every table file open, so only the opening itself can race with a writer. It tries again if it did.
  rocksdb::Status open_to_read(const rocksdb::Options& options) {
    constexpr int kMaxTries = 50;
    for (int tries = 0; tries < kMaxTries; ++tries) {
      const auto before = manifests(folder);
      rocksdb::DB* opened = nullptr;
      rocksdb::Status status = rocksdb::DB::OpenForReadOnly(options, folder, &opened);
      db.reset(opened);
      if (manifests(folder) == before) return status;
    }
    return rocksdb::Status::Busy("its files kept changing");
  }

  rocksdb::ReadOptions reading() {
    rocksdb::ReadOptions options;
    options.snapshot = moment ? moment->snapshot() : nullptr;
    return options;
  }

  void scan_stored(const Changes::Range& range, bool one_card, Visitor visit) {
    const rocksdb::Slice lower(range.from);
    const rocksdb::Slice upper(range.until);
    rocksdb::ReadOptions bounds = reading();
    bounds.iterate_lower_bound = &lower;
    bounds.iterate_upper_bound = range.until.empty() ? nullptr : &upper;
    bounds.total_order_seek = !one_card;
    bounds.fill_cache = !one_card;  // Cards have a cache of their own.
    const std::unique_ptr<rocksdb::Iterator> cursor(db->NewIterator(bounds));
    range.backwards ? cursor->SeekToLast() : cursor->Seek(lower);
    for (; cursor->Valid(); range.backwards ? cursor->Prev() : cursor->Next()) {
      if (!visit(cursor->key().ToStringView(), cursor->value().ToStringView())) return;
    }
    check(cursor->status());
  }

  void scan(const Changes::Range& range, bool one_card, Visitor visit) {
    const auto stored = [&](Visitor each) { scan_stored(range, one_card, each); };
    staged->overlay(
        range, [&](Visitor each) { sealed->overlay(range, stored, each); }, visit);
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
  std::shared_ptr<rocksdb::DB> db;
  std::optional<rocksdb::ManagedSnapshot> moment;
  std::unique_ptr<Changes> staged = std::make_unique<Changes>();
  // These stay in front of RocksDB until the next seal, so a read need not know whether they have been written.
  std::unique_ptr<Changes> sealed = std::make_unique<Changes>();
  rocksdb::WriteBatch batch;

  std::mutex mutex;
  std::condition_variable written;
  std::optional<rocksdb::Status> last_write = rocksdb::Status::OK();  // Absent while one is owed.
};

Database::Database(const fs::path& folder, Mode mode, const DatabaseOptions& options)
    : state_(std::make_unique<State>()) {
  state_->folder = folder;
  state_->sync = options.sync;
  rocksdb::Options settings = tuned_options(options);
  if (mode != Mode::kCreate && !fs::exists(folder / "CURRENT")) {
    state_->check(rocksdb::Status::Corruption("its database is missing from", folder.filename().string()));
  }
  if (mode == Mode::kRead) {
    state_->check(state_->open_to_read(settings));
    return;
  }
  settings.create_if_missing = mode == Mode::kCreate;
  rocksdb::DB* opened = nullptr;
  state_->check(rocksdb::DB::Open(settings, folder, &opened));
  state_->db.reset(opened);
}

Database::Database(std::unique_ptr<State> state) : state_(std::move(state)) {}

Database::~Database() = default;

std::unique_ptr<Database> Database::view() const {
  auto state = std::make_unique<State>();
  state->folder = state_->folder;
  state->db = state_->db;
  state->moment.emplace(state->db.get());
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
  state_->scan({std::max(prefix, from), keys::after(prefix)}, keys::is_of_one_card(prefix), visit);
}

void Database::scan_back(std::string_view prefix, Visitor visit, std::string_view before) const {
  std::string end = keys::after(prefix);
  if (!before.empty() && (end.empty() || before < end)) end = before;
  state_->scan({prefix, end, true}, false, visit);
}

void Database::put(std::string_view key, std::string_view value) { state_->staged->set(key, value); }

void Database::erase(std::string_view key) { state_->staged->set(key, std::nullopt); }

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

void Database::purge(std::string_view prefix) {
  state_->moment.reset();
  const std::string end = keys::after(prefix);
  const rocksdb::Slice lower(prefix);
  const rocksdb::Slice upper(end);
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.exclusive_manual_compaction = false;
  state_->check(state_->db->CompactRange(options, &lower, end.empty() ? nullptr : &upper));
}

void Database::verify_checksums() const { state_->check(state_->db->VerifyChecksum()); }

uint64_t Database::disk_bytes() const {
  uint64_t bytes = 0;
  state_->db->GetIntProperty(rocksdb::DB::Properties::kTotalSstFilesSize, &bytes);
  return bytes;
}

}  // namespace precedent
