#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/disk/database.hpp"

namespace precedent {

// The rules, counters and lists' declarations that a service has had. Version 0 has none, and is not stored.
struct RuleVersion {
  uint64_t number = 0;
  int64_t time_ms = 0;
  std::string by{};
  std::string note{};
  std::string text{};  // In TOML, with values as stored charges have them.
  std::string file{};  // A fingerprint of the configuration's own rules at the time. Empty if it had none.

  std::string encode() const;
  static RuleVersion decode(std::string_view bytes);
};

void add_rule_version(Database& database, const RuleVersion& version);
std::optional<RuleVersion> find_rule_version(const Database& database, uint64_t number);
RuleVersion latest_rule_version(const Database& database);
// Latest first, without their text.
std::vector<RuleVersion> list_rule_versions(const Database& database, size_t limit);

}  // namespace precedent
