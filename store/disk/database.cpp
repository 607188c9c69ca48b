#include "store/disk/database.hpp"

#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/snapshot.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/table_properties_collectors.h>
#include <rocksdb/utilities/write_batch_with_index.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include "engine/base/errors.hpp"
#include "store/format/keys.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

// RocksDB's log file prints keys, and would outlive an erasure. Failures reach the caller as errors anyway.
class NoLog : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

rocksdb::Options tuned(const DatabaseOptions& given) {
  rocksdb::Options options;
  if (given.env != nullptr) options.env = given.env;
  options.info_log = std::make_shared<NoLog>();
  options.db_host_id.clear();
  // Compaction can wait for a core, and a charge cannot.
  options.env->LowerThreadPoolCPUPriority(rocksdb::Env::LOW, rocksdb::CpuPriority::kLow).PermitUncheckedError();
  // A log that ends in half a write is normal after a crash. Damage anywhere else would lose answered charges.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.track_and_verify_wals_in_manifest = true;
  // After a failure the caller reopens, which is the only way to be sure that memory and disk agree.
  options.max_bgerror_resume_count = 0;
  options.write_buffer_size = size_t{32} << 20;
  options.max_write_buffer_number = 4;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.level_compaction_dynamic_level_bytes = true;
  options.bytes_per_sync = 1 << 20;
  options.compression = rocksdb::kLZ4Compression;
  options.bottommost_compression = rocksdb::kZSTD;
  options.bottommost_compression_opts.enabled = true;
  options.bottommost_compression_opts.level = 3;
  options.bottommost_compression_opts.max_dict_bytes = 64 << 10;
  options.bottommost_compression_opts.max_dict_buffer_bytes = 8 << 20;
  // Compacts stretches of deleted keys, which every scan would otherwise have to step over.
  options.table_properties_collector_factories.push_back(rocksdb::NewCompactOnDeletionCollectorFactory(32'768, 16'384));
  rocksdb::BlockBasedTableOptions table;
  table.block_size = 16 << 10;
  table.block_cache = rocksdb::NewLRUCache(size_t{64} << 20);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.checksum = rocksdb::kXXH3;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return options;
}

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

  template <class Start, class Step>
  void iterate(std::string_view prefix, Visitor visit, Start start, Step step) {
    const std::string end = keys::after(prefix);
    const rocksdb::Slice lower(prefix);
    const rocksdb::Slice upper(end);
    rocksdb::ReadOptions bounds = reading();
    bounds.iterate_lower_bound = &lower;
    bounds.iterate_upper_bound = end.empty() ? nullptr : &upper;
    std::unique_ptr<rocksdb::Iterator> cursor(db->NewIterator(bounds));
    if (staged.GetWriteBatch()->Count() > 0) cursor.reset(staged.NewIteratorWithBase(cursor.release()));
    for (start(*cursor); cursor->Valid() && cursor->key().starts_with(lower); step(*cursor)) {
      if (!visit(cursor->key().ToStringView(), cursor->value().ToStringView())) return;
    }
    check(cursor->status());
  }

  fs::path folder;
  bool sync = true;
  std::shared_ptr<rocksdb::DB> db;
  std::optional<rocksdb::ManagedSnapshot> moment;
  rocksdb::WriteBatchWithIndex staged{rocksdb::BytewiseComparator(), 0, true};
};

Database::Database(const fs::path& folder, Mode mode, const DatabaseOptions& options)
    : state_(std::make_unique<State>()) {
  state_->folder = folder;
  state_->sync = options.sync;
  rocksdb::Options settings = tuned(options);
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
  std::string value;
  const rocksdb::Status status = state_->staged.GetFromBatchAndDB(state_->db.get(), state_->reading(), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  state_->check(status);
  return value;
}

void Database::scan(std::string_view prefix, Visitor visit, std::string_view from) const {
  state_->iterate(
      prefix, visit, [&](rocksdb::Iterator& cursor) { cursor.Seek(std::max(prefix, from)); },
      [](rocksdb::Iterator& cursor) { cursor.Next(); });
}

void Database::scan_back(std::string_view prefix, Visitor visit, std::string_view before) const {
  const std::string end = before.empty() ? keys::after(prefix) : std::min(keys::after(prefix), std::string(before));
  const auto start = [&](rocksdb::Iterator& cursor) {
    cursor.SeekForPrev(end);
    if (cursor.Valid() && cursor.key() == end) cursor.Prev();
  };
  state_->iterate(prefix, visit, start, [](rocksdb::Iterator& cursor) { cursor.Prev(); });
}

void Database::put(std::string_view key, std::string_view value) { state_->check(state_->staged.Put(key, value)); }

void Database::erase(std::string_view key) { state_->check(state_->staged.Delete(key)); }

size_t Database::staged_bytes() const { return state_->staged.GetDataSize(); }

void Database::commit() {
  rocksdb::WriteBatch* batch = state_->staged.GetWriteBatch();
  if (batch->Count() == 0) return;
  rocksdb::WriteOptions options;
  options.sync = state_->sync;
  state_->check(state_->db->Write(options, batch));
  state_->staged.Clear();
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
