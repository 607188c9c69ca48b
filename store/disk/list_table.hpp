#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/recall/storage.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// The entries of lists. It keeps their sizes in `progress`.
class ListTable {
 public:
  ListTable(Database& database, Progress& progress) : database_(database), progress_(progress) {}

  // As in SharedStorage. An entry that is damaged is not on its list.
  std::optional<int64_t> listed_until(uint64_t list, Grouping::Group group) const;
  std::optional<size_t> change(uint64_t list, std::span<const ListChange> changes);
  // Takes a card off every list.
  void erase_card(uint64_t card);

 private:
  void sweep(uint64_t list, size_t most, int64_t now_ms);

  Database& database_;
  Progress& progress_;
};

std::string encode_list_entry(const ListEntry& entry);
ListEntry decode_list_entry(std::string_view bytes);
std::optional<ListEntry> find_list_entry(const Database& database, uint64_t list, Grouping::Group group);
// In an order of its own, from a group on, until told to stop.
void each_list_entry(const Database& database, uint64_t list, Grouping::Group from,
                     FunctionRef<bool(Grouping::Group, ListEntry)> visit);

}  // namespace precedent
