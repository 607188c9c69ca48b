#include "store/rebuild/upgrade.hpp"

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "store/rebuild/rebuild.hpp"

namespace precedent {

void upgrade(StoreFolder& folder, std::span<const std::string> hashed) {
  if (!folder.marker().needs_upgrade || folder.hashing_key().empty() || folder.marker().data.empty()) return;
  folder.remove_other_data();
  Marker marker = folder.next_marker();
  marker.needs_upgrade = false;
  const bool met_damage =
      rebuild(Database(folder.path() / folder.marker().data, Database::Mode::kRead),
              ErasureJournal::read(folder.path()), folder.path() / marker.data, folder.hashing_key(), hashed)
          .met_damage;
  if (!met_damage) folder.set_marker(marker);
  folder.remove_other_data();
  if (met_damage)
    throw DamageError(fmt::format("the store {} is damaged, and so was not upgraded", folder.path().string()));
}

}  // namespace precedent
