#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/recall/storage.hpp"
#include "store/disk/store_options.hpp"

namespace precedent {

// Storage that keeps nothing past the program's end, for replaying and calibrating. It keeps a record only while the
// record awaits a follow-up or is part of an authorisation with increments, so it cannot tell a repeated id: the
// caller's ids must be distinct.
class VolatileStore final : public Storage {
 public:
  explicit VolatileStore(const StoreOptions& options);
  ~VolatileStore() override;
  VolatileStore(const VolatileStore&) = delete;
  VolatileStore& operator=(const VolatileStore&) = delete;

  CardKey owner(const CardKey& card) override { return card; }
  Memory& memory(const CardKey& owner) override;
  std::optional<Record> find(std::string_view id) override;
  bool was_erased(std::string_view /*id*/) override { return false; }
  uint64_t replacement_of(const Entry& entry) override;
  void add(const Record& record) override;
  void update(const Record& record) override;
  bool take_due(int64_t time_ms, Record& record) override;

  Progress& progress() override { return progress_; }
  Memory& cohort() override { return cohort_; }
  Memory& known_frauds() override { return known_frauds_; }
  Merchant& merchant(uint64_t tag) override;
  KeyMemory& key_memory(uint64_t id) override;
  std::unique_ptr<VectorIndex> graph_for(size_t vectors) const override;

  std::optional<int64_t> listed_until(uint64_t list, Grouping::Group group) override;
  // It keeps only their times of expiry.
  std::optional<size_t> change_list(uint64_t list, std::span<const ListChange> changes) override;
  void share(SharedChange&& change) override { shared_.push_back(std::move(change)); }
  // Those since the last call.
  std::vector<SharedChange> take_shared() { return std::exchange(shared_, {}); }

  void commit() override;
  // Cards trim themselves as they are used, and nothing here outlives the run.
  bool may_expire(int64_t /*horizon_ms*/) const override { return false; }
  void expire(int64_t /*horizon_ms*/, size_t /*limit*/) override {}

 private:
  struct Tables;

  size_t graph_from_;
  std::unique_ptr<Tables> tables_;
  std::vector<Memory*> touched_;
  std::vector<KeyMemory*> touched_keys_;
  std::vector<SharedChange> shared_;
  Progress progress_;
  Memory cohort_;
  Memory known_frauds_;
};

}  // namespace precedent
