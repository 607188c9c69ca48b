#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/recall/storage.hpp"
#include "store/disk/database.hpp"

namespace precedent {

// The labels and outcomes that wait for their charges. It keeps their number in `progress`.
class WaitingTable {
 public:
  WaitingTable(Database& database, Progress& progress) : database_(database), progress_(progress) {}

  // As in SharedStorage.
  std::optional<Waiting> take(const Name& name);
  bool keep(const Waiting& waiting, int64_t now_ms);
  // Looks at up to `most`, and drops those that have lapsed.
  void sweep(size_t most, int64_t now_ms);

 private:
  Database& database_;
  Progress& progress_;
};

Waiting decode_waiting(std::string_view bytes);
// In an order of its own, from a cursor on, until told to stop. The visitor is given each one's cursor.
void each_waiting(const Database& database, std::string_view cursor,
                  FunctionRef<bool(std::string_view, const Waiting&)> visit);

}  // namespace precedent
