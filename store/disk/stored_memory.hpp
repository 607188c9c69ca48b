#pragma once

#include <optional>
#include <string>

#include "engine/recall/memory.hpp"
#include "store/disk/database.hpp"
#include "store/disk/summary_list.hpp"
#include "store/index/hybrid_index.hpp"

namespace precedent {

// A memory and its keys in the database: a head, an entry for each charge, and perhaps a snapshot of the graph.
class StoredMemory {
 public:
  // A card's memory must be whole, or this throws DamageError. The shared ones are samples, so they load whatever can
  // be read.
  StoredMemory(const Database& database, std::string space, size_t graph_from);

  Memory& memory() { return memory_; }
  size_t size() const { return memory_.size(); }

  void add_summary(uint64_t position, std::string_view bytes) { summaries_.add(position, bytes); }
  // Absent unless the charge is still remembered.
  std::optional<ChargeSummary> summary(uint64_t position) const;
  // Whether the graph's snapshot was damaged, so that the graph was built again from the entries.
  bool was_rebuilt() const { return rebuilt_; }

  // Stages whatever has changed.
  void save(Database& database);

  size_t bytes() const {
    return sizeof *this + space_.capacity() + memory_.bytes() + summaries_.bytes() + index().bytes();
  }

 private:
  void load(std::string_view entries, size_t count);
  // The memory owns the index, and sees only the engine's side of it.
  HybridIndex& index() const { return *index_; }

  std::string space_;
  HybridIndex* index_;
  Memory memory_;
  SummaryList summaries_;
  std::optional<size_t> saved_cover_;  // Absent while there is no head.
  bool rebuilt_ = false;
};

}  // namespace precedent
