#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/disk/database.hpp"
#include "store/format/bytes.hpp"

namespace precedent {

// All that a reload puts in force, but the rules, which have versions of their own. A replica keeps it, because it
// comes from the log and not from the node's files.
struct RulebookSource {
  uint64_t revision = 0;     // How many a cluster has had. Always zero outside one.
  std::string model_name{};  // Empty for the built-in model.
  std::string model{};
  std::string shadow_name{};  // Empty if there is none.
  std::string shadow{};
  bool allow_unproven_declines = false;
  std::string answers_topic{};

  void write(Writer& out) const;
  static RulebookSource read(Reader& in);

  void save(Database& database) const;
  static std::optional<RulebookSource> of(const Database& database);
};

}  // namespace precedent
