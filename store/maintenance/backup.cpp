#include "store/maintenance/backup.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "store/disk/fallback_journal.hpp"
#include "store/disk/replica_state.hpp"
#include "store/maintenance/purge.hpp"
#include "store/maintenance/salvage.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_backup(const fs::path& backup) {
  throw DamageError(fmt::format("the backup {} is damaged: its content does not match its checksum", backup.string()));
}

// Returns the checksum of what was copied.
std::string copy_database(const StoreReading& from, const fs::path& to, const std::stop_token& stop = {}) {
  DatabaseBuilder builder(to / from.marker.data);
  ContentChecksum checksum;
  from.database->scan("", [&](std::string_view key, std::string_view value) {
    if (stop.stop_requested()) throw std::runtime_error("the copy was stopped");
    checksum.add(key, value);
    builder.put(key, value);
    return true;
  });
  builder.finish();
  return checksum.text();
}

}  // namespace

Rebuilt back_up(const fs::path& store, const fs::path& backup, const std::stop_token& stop) {
  Marker marker = Marker::read(store);
  const bool is_backup = !marker.content.empty();
  const DraftFolder draft(backup);
  Rebuilt salvaged;
  try {
    // Read first, because a fallback leaves the journal only once the database has it.
    std::vector<std::string> fallbacks = Journal::read(fallback_journal_in(store));
    const StoreReading source(store);
    if (!source.unfinished.empty()) throw DamageError("an erasure is unfinished");
    marker = source.marker;
    marker.content = copy_database(source, draft.path(), stop);
    if (is_backup && source.marker.content != marker.content) refuse_backup(store);
    save_fallbacks(draft.path(), std::move(fallbacks), *source.database);
  } catch (const DamageError&) {
    if (is_backup) throw;
    fs::remove_all(draft.path() / marker.data);
    marker = salvage_into(store, draft.path(), salvaged);
    ContentChecksum checksum;
    Database(draft.path() / marker.data, Database::Mode::kRead)
        .scan("", [&](std::string_view key, std::string_view value) {
          checksum.add(key, value);
          return true;
        });
    marker.content = checksum.text();
    marker.is_salvaged = salvaged.met_damage;
  }
  marker.write(draft.path());
  draft.finish();
  return salvaged;
}

size_t restore(const fs::path& backup, const fs::path& store, const fs::path& later, const StoreOptions& options) {
  StoreReading source(backup);
  if (source.marker.content.empty()) throw InputError(fmt::format("{} is a store, not a backup", backup.string()));
  const std::optional<StoreReading> erasures = later.empty() ? std::nullopt : std::optional<StoreReading>(later);
  if (erasures && erasures->marker.key_check != source.marker.key_check) {
    throw InputError(
        fmt::format("{} has another hashing key than the backup, so its erasures name other cards", later.string()));
  }
  const DraftFolder draft(store);
  if (copy_database(source, draft.path()) != std::exchange(source.marker.content, "")) refuse_backup(backup);
  source.marker.is_salvaged = false;
  source.marker.write(draft.path());
  save_fallbacks(draft.path(), Journal::read(fallback_journal_in(backup)), *source.database);
  size_t erased = 0;
  if (erasures) {
    StoreFolder folder(draft.path());
    {
      // These erasures are not in any log at this place.
      Database database(draft.path() / folder.marker().data, Database::Mode::kWrite);
      detach_replica(database);
      database.commit();
    }
    DiskStore restored(folder, options);
    for (const Erasure& erasure : all_erasures(later, *erasures->database)) {
      if (was_erased_since(restored.database(), erasure.card, erasure.time_ms)) continue;
      restored.erase({erasure.card}, {"restore", erasure.time_ms});
      restored.commit();
      ++erased;
    }
    save_fallbacks(draft.path(), Journal::read(fallback_journal_in(draft.path())), restored.database());
    purge_erasures(restored);
  }

  draft.finish();
  return erased;
}

}  // namespace precedent
