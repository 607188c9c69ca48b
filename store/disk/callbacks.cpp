#include "store/disk/callbacks.hpp"

#include <rocksdb/db.h>

namespace precedent {
namespace {

class PurgeFilter final : public rocksdb::CompactionFilter {
 public:
  explicit PurgeFilter(PurgeFilters::Unwanted unwanted) : unwanted_(std::move(unwanted)) {}

  const char* Name() const override { return "precedent.Purge"; }
  bool Filter(int /*level*/, const rocksdb::Slice& key, const rocksdb::Slice& value, std::string* /*new_value*/,
              bool* /*changed*/) const override {
    return unwanted_(key.ToStringView(), value.ToStringView());
  }

 private:
  PurgeFilters::Unwanted unwanted_;
};

}  // namespace

void HealthListener::note_damage(const std::string& cause) {
  constexpr size_t kMostCauses = 1000;
  {
    const std::lock_guard lock(mutex_);
    if (causes_.size() == kMostCauses || !causes_.insert(cause).second) return;
    health_.damaged_places = causes_.size();
  }
  if (on_damage_) on_damage_(cause);
}

Database::Health HealthListener::health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

// A compaction that fails changes nothing, so the database is as good as it was.
void HealthListener::OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) {
  if (reason == rocksdb::BackgroundErrorReason::kCompaction && error->IsCorruption()) *error = rocksdb::Status::OK();
}

// RocksDB would retry a compaction that met damage for ever, and stall writes meanwhile. Turning off automatic
// compactions prevents both.
void HealthListener::OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& info) {
  if (!info.status.IsCorruption()) return;
  note_damage("compaction has stopped, because a file is damaged: " + info.status.ToString());
  db->SetOptions({{"disable_auto_compactions", "true"}}).PermitUncheckedError();
}

void HealthListener::OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) {
  const std::lock_guard lock(mutex_);
  const bool stalled = info.condition.cur != rocksdb::WriteStallCondition::kNormal;
  health_.write_stalls += static_cast<uint64_t>(stalled && !health_.is_stalled);
  health_.is_stalled = stalled;
}

void PurgeFilters::set(Unwanted unwanted) {
  const std::lock_guard lock(mutex_);
  unwanted_ = std::move(unwanted);
}

std::unique_ptr<rocksdb::CompactionFilter> PurgeFilters::CreateCompactionFilter(
    const rocksdb::CompactionFilter::Context& context) {
  const std::lock_guard lock(mutex_);
  return context.is_manual_compaction && unwanted_ ? std::make_unique<PurgeFilter>(unwanted_) : nullptr;
}

}  // namespace precedent
