#pragma once

#include <optional>
#include <string>

#include "api/input/config/config.hpp"
#include "api/input/files/text_source.hpp"
#include "store/rebuild/rebuild.hpp"

namespace precedent {

// The jobs on a store that need its configuration, its hashing key or a file.

struct Exported {
  size_t charges = 0;
  size_t unlearned = 0;  // Fallbacks that are not in it.
  Rebuilt salvaged;
};
// Writes all that can be read, even while the store is served.
Exported export_store(const std::string& path, const Config& config, FunctionRef<void(std::string_view)> write);

// Lowers the store's limits to the configuration's, and says in words what it now keeps.
std::string shorten_store(const std::string& path, const Config& config);

// The number of vectors, or nothing if the store has the configuration's encoder already.
std::optional<size_t> reencode_store(const std::string& path, const Config& config);

struct Erased {
  size_t charges = 0;
  size_t cards = 0;
  size_t unknown_cards = 0;
  std::optional<Rebuilt> salvaged;  // If a file that held a card was damaged.
};
// Erases the listed cards, and purges them from the files.
Erased erase_listed(const std::string& path, const Config& config, const InputFile& list);

}  // namespace precedent
