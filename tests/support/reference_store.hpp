#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/recall/storage.hpp"

namespace precedent::test {

// An index that compares the query with every vector, one component at a time: the oracle for the real ones.
class PlainIndex final : public VectorIndex {
 public:
  size_t size() const override { return vectors_.size(); }
  Vector at(uint32_t slot) const override { return vectors_[slot]; }
  void add(Vector vector) override;
  void replace(uint32_t slot, Vector vector) override;
  void keep(std::span<const uint32_t> slots) override;
  void extend_graph(size_t /*inserts*/) override {}
  void search(Vector query, size_t count, SlotFilter wanted, std::vector<Neighbour>& out) const override;

 private:
  std::vector<std::vector<int16_t>> vectors_;
};

// Storage in plain maps, with no cache, no graph and no disk.
class ReferenceStore final : public Storage {
 public:
  CardKey owner(const CardKey& card) override { return card; }
  Memory& memory(const CardKey& owner) override {
    return cards_.try_emplace(owner, std::make_unique<PlainIndex>()).first->second;
  }
  std::optional<Record> find(std::string_view id) override;
  bool was_erased(std::string_view id) override { return erased_.contains(std::string(id)); }
  void add(const Record& record) override { update(record); }
  void update(const Record& record) override;
  bool take_due(int64_t time_ms, Record& record) override;
  Progress& progress() override { return progress_; }
  Memory& cohort() override { return cohort_; }
  Memory& known_frauds() override { return known_frauds_; }
  Merchant& merchant(uint64_t tag) override { return merchants_[tag]; }
  KeyMemory& key_memory(uint64_t id) override { return keys_[id]; }
  void commit() override {}
  bool may_expire(int64_t /*horizon_ms*/) const override { return false; }
  void expire(int64_t /*horizon_ms*/, size_t /*limit*/) override {}

  size_t erase(const CardKeys& keys, const Author& author) override;

 private:
  std::map<CardKey, Memory> cards_;
  std::map<std::string, Record> records_;
  std::set<std::string> erased_;
  std::map<std::pair<int64_t, uint64_t>, std::string> due_;
  std::map<uint64_t, Merchant> merchants_;
  std::map<uint64_t, KeyMemory> keys_;
  Progress progress_;
  Memory cohort_{std::make_unique<PlainIndex>()};
  Memory known_frauds_{std::make_unique<PlainIndex>()};
};

}  // namespace precedent::test
