#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/disk/database.hpp"

namespace precedent {

// Something that was done to the store as a whole or to a card, and who did it. It names no card and no charge.
struct AuditEntry {
  int64_t time_ms = 0;
  std::string by;
  std::string action;
  std::string detail;

  static AuditEntry decode(std::string_view bytes);
};

void append_audit(Database& database, const AuditEntry& entry);
// Latest first.
std::vector<AuditEntry> read_audit(const Database& database, size_t limit);

}  // namespace precedent
