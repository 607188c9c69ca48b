#include "store/disk/sweeper.hpp"

#include <string>
#include <vector>

#include "store/format/bytes.hpp"
#include "store/format/keys.hpp"

namespace precedent {

size_t sweep_expired(Database& database, std::string_view prefix, size_t most, int64_t now_ms) {
  std::string from;
  database.try_reading([&] { from = database.get(keys::sweep(prefix)).value_or(""); });
  std::string next;
  std::vector<std::string> expired;
  const auto look = [&](std::string_view key, std::string_view value) {
    if (most-- == 0) {
      next = key;
    } else if (Reader(value).integer() <= now_ms) {
      expired.emplace_back(key);
    }
    return next.empty();
  };
  database.scan_readable(prefix, look, from);
  for (const std::string& key : expired) database.erase(key);
  if (next != from) next.empty() ? database.erase(keys::sweep(prefix)) : database.put(keys::sweep(prefix), next);
  return expired.size();
}

}  // namespace precedent
