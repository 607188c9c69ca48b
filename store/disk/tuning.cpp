#include "store/disk/tuning.hpp"

#include <memory>

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/options.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/table_properties_collectors.h>
#include <sys/resource.h>

#include "store/format/keys.hpp"

namespace precedent {
namespace {

// RocksDB's log file prints keys, and would outlive an erasure. Failures reach the caller as errors anyway.
class NoLog : public rocksdb::Logger {
 public:
  using rocksdb::Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

// Puts cards' and keys' prefixes in the filters, so that loading one reads only the files that have it. Table files
// record this transform's name.
class CardPrefix : public rocksdb::SliceTransform {
 public:
  const char* Name() const override { return "precedent.CardPrefix"; }
  bool InDomain(const rocksdb::Slice& key) const override { return keys::filtered_bytes(key.ToStringView()) > 0; }
  rocksdb::Slice Transform(const rocksdb::Slice& key) const override {
    return {key.data(), keys::filtered_bytes(key.ToStringView())};
  }
};

void tune_durability(rocksdb::Options& options) {
  // A log that ends in half a write is normal after a crash. Damage anywhere else would lose answered charges.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.track_and_verify_wals_in_manifest = true;
  // After a failure the caller reopens, which is the only way to be sure that memory and disk agree.
  options.max_bgerror_resume_count = 0;
}

void tune_memtables(rocksdb::Options& options) {
  options.write_buffer_size = size_t{32} << 20;
  options.max_write_buffer_number = 4;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  // A commit's keys are in order, so each insert starts from the last one of its kind.
  options.allow_concurrent_memtable_write = false;
  options.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewFixedPrefixTransform(1));
}

void tune_compaction(rocksdb::Options& options) {
  options.level_compaction_dynamic_level_bytes = true;
  options.max_subcompactions = 2;
  options.target_file_size_base = size_t{8} << 20;  // A purge rewrites whole files.
  options.bytes_per_sync = 1 << 20;
  options.compression = rocksdb::kLZ4Compression;
  options.bottommost_compression = rocksdb::kZSTD;
  options.bottommost_compression_opts.enabled = true;
  options.bottommost_compression_opts.level = 1;  // Level 3 takes twice as long, to save 2%.
  options.bottommost_compression_opts.max_dict_bytes = 64 << 10;
  options.bottommost_compression_opts.max_dict_buffer_bytes = 8 << 20;
  // Compacts stretches of deleted keys, which every scan would otherwise have to step over.
  options.table_properties_collector_factories.push_back(rocksdb::NewCompactOnDeletionCollectorFactory(32'768, 16'384));
}

// With every file held open, a reader survives the writer deleting one. That needs enough file descriptors.
void tune_open_files(rocksdb::Options& options) {
  constexpr rlim_t kPlenty = 1 << 16;
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= kPlenty) return;
  options.max_open_files = static_cast<int>(files.rlim_cur * 2 / 5);
  options.table_cache_numshardbits = 0;
  options.max_file_opening_threads = 1;
}

void tune_tables(rocksdb::Options& options) {
  options.prefix_extractor = std::make_shared<CardPrefix>();
  rocksdb::BlockBasedTableOptions table;
  // Later formats, which newer releases default to, cannot be read by Debian 12's RocksDB 7.8.
  table.format_version = 5;
  table.block_size = 16 << 10;
  table.block_cache = rocksdb::NewLRUCache(size_t{64} << 20);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.checksum = rocksdb::kXXH3;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
}

}  // namespace

rocksdb::Options tuned_options(const DatabaseOptions& given) {
  rocksdb::Options options;
  if (given.env != nullptr) options.env = given.env;
  options.info_log = std::make_shared<NoLog>();
  options.db_host_id.clear();
  tune_durability(options);
  tune_memtables(options);
  tune_compaction(options);
  tune_open_files(options);
  tune_tables(options);
  return options;
}

}  // namespace precedent
