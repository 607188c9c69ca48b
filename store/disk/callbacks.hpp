#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include <rocksdb/compaction_filter.h>
#include <rocksdb/listener.h>

#include "store/disk/database.hpp"

// What RocksDB calls from its own threads.
namespace precedent {

// Counts damage and write stalls, and keeps a compaction that meets damage from stopping all writes.
class HealthListener final : public rocksdb::EventListener {
 public:
  explicit HealthListener(std::function<void(const std::string&)> on_damage) : on_damage_(std::move(on_damage)) {}

  // Any thread may call these.
  void note_damage(const std::string& cause);
  Database::Health health() const;

  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override;
  void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& info) override;
  void OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) override;

 private:
  const std::function<void(const std::string&)> on_damage_;
  mutable std::mutex mutex_;
  std::set<std::string> causes_;  // Guarded by mutex_, as is health_.
  Database::Health health_;
};

// Lets a purge drop values from the files that it rewrites. Other compactions are not filtered.
class PurgeFilters final : public rocksdb::CompactionFilterFactory {
 public:
  using Unwanted = std::function<bool(std::string_view key, std::string_view value)>;

  // Empty between purges.
  void set(Unwanted unwanted);

  const char* Name() const override { return "precedent.Purge"; }
  std::unique_ptr<rocksdb::CompactionFilter> CreateCompactionFilter(
      const rocksdb::CompactionFilter::Context& context) override;

 private:
  std::mutex mutex_;
  Unwanted unwanted_;  // Guarded by mutex_.
};

}  // namespace precedent
