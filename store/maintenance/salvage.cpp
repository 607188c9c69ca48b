#include "store/maintenance/salvage.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "store/disk/fallback_journal.hpp"
#include "store/disk/table_repair.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {
namespace {

bool is_unusable_table(const std::filesystem::path& file) {
  return file.extension() == ".sst" && !is_table_usable(file);
}

// For a database whose list of files, a log, or a whole table cannot be read.
Rebuilt rebuild_from_files(const std::filesystem::path& damaged, const std::filesystem::path& fresh) {
  namespace fs = std::filesystem;
  const DraftFolder copy(fresh / "repaired");
  for (const fs::directory_entry& file : fs::directory_iterator(damaged)) {
    if (!file.is_regular_file()) continue;
    const fs::path to = copy.path() / file.path().filename();
    // A sound table is never changed in place, so a link will do where one can be made.
    const bool is_unusable = is_unusable_table(file);
    std::error_code unlinked;
    if (to.extension() == ".sst" && !is_unusable) fs::create_hard_link(file, to, unlinked);
    if (!fs::exists(to)) fs::copy_file(file, to);
    if (is_unusable) correct_one_byte(to);
  }
  std::optional<Database> repaired;
  bool opens = true;
  try {
    repaired.emplace(copy.path(), Database::Mode::kRead);
  } catch (const DamageError&) {
    opens = false;
    Database::repair(copy.path());
    repaired.emplace(copy.path(), Database::Mode::kRead);
  }
  repaired->note_damage("it would not open");
  Rebuilt result = rebuild(*repaired, ErasureJournal::read(damaged.parent_path()), fresh);
  result.lost_files = !opens;
  return result;
}

Rebuilt rebuild_any(FunctionRef<std::unique_ptr<Database>()> open, const std::filesystem::path& damaged,
                    const std::filesystem::path& fresh, bool may_be_in_use) {
  if (!may_be_in_use && std::any_of(std::filesystem::directory_iterator(damaged), {}, is_unusable_table))
    return rebuild_from_files(damaged, fresh);
  std::unique_ptr<Database> database;
  try {
    database = open();
  } catch (const DamageError&) {
    return rebuild_from_files(damaged, fresh);
  }
  return rebuild(*database, ErasureJournal::read(damaged.parent_path()), fresh);
}

}  // namespace

Rebuilt salvage(StoreFolder& folder) {
  if (folder.marker().data.empty()) return {};
  folder.remove_other_data();
  const Marker marker = folder.next_marker();
  const std::filesystem::path old = folder.path() / folder.marker().data;
  const Rebuilt result = rebuild_any([&] { return std::make_unique<Database>(old, Database::Mode::kRead); }, old,
                                     folder.path() / marker.data, false);
  folder.set_marker(marker);
  folder.remove_other_data();
  return result;
}

Marker salvage_into(const std::filesystem::path& store, const std::filesystem::path& folder, Rebuilt& result) {
  Marker marker = Marker::read(store);
  const bool in_use = !hold_off_writers(store);
  std::vector<std::string> fallbacks = Journal::read(fallback_journal_in(store));
  result = rebuild_any([&] { return StoreReading(store).database; }, store / marker.data, folder / marker.data, in_use);
  Database salvaged(folder / marker.data, Database::Mode::kRead);
  save_fallbacks(folder, std::move(fallbacks), salvaged);
  marker.format = kStoreFormat;
  marker.content.clear();
  marker.is_salvaged = false;
  return marker;
}

}  // namespace precedent
