#pragma once

#include <memory>
#include <queue>
#include <string>
#include <unordered_map>

#include "engine/recall/storage.hpp"
#include "store/options.hpp"

namespace precedent {

// Storage that keeps nothing past the program's end, for replaying and calibrating. It keeps a record only while the
// record awaits a follow-up, so it cannot tell a repeated id: the caller's ids must be distinct.
class VolatileStore final : public Storage {
 public:
  explicit VolatileStore(const StoreOptions& options);

  CardKey owner(const CardKey& card) override { return card; }
  Memory& memory(const CardKey& owner) override;
  std::optional<Record> find(std::string_view id) override;
  bool was_erased(std::string_view /*id*/) override { return false; }
  void add(const Record& record) override { update(record); }
  void update(const Record& record) override;
  std::optional<std::string> take_due(int64_t time_ms) override;

  Progress& progress() override { return progress_; }
  Memory& cohort() override { return cohort_; }
  Memory& known_frauds() override { return known_frauds_; }
  Merchant& merchant(uint64_t tag) override { return merchants_[tag]; }

  void commit() override;

  // Cards trim themselves as they are used, and nothing here outlives the run.
  bool may_expire(int64_t /*horizon_ms*/) const override { return false; }
  void expire(int64_t /*horizon_ms*/, size_t /*limit*/) override {}

 private:
  struct Due {
    int64_t time_ms;
    uint64_t sequence;
    std::string id;

    auto operator<=>(const Due&) const = default;
  };

  size_t graph_from_;
  std::unordered_map<CardKey, Memory, CardKeyHash> cards_;
  std::vector<Memory*> touched_;
  std::unordered_map<std::string, Record> waiting_;
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  Progress progress_;
  Memory cohort_;
  Memory known_frauds_;
  std::unordered_map<uint64_t, Merchant> merchants_;
};

}  // namespace precedent
