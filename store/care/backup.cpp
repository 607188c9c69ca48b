#include "store/care/backup.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/errors.hpp"
#include "store/care/copy.hpp"
#include "store/care/erasure.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

// A hidden folder beside the wanted one, which takes its name on `finish`.
class DraftFolder {
 public:
  explicit DraftFolder(const fs::path& wanted) : wanted_(fs::weakly_canonical(fs::absolute(wanted))) {
    if (!wanted_.has_filename()) wanted_ = wanted_.parent_path();
    if (fs::exists(wanted_) && !(fs::is_directory(wanted_) && fs::is_empty(wanted_))) {
      throw InputError(fmt::format("{} already exists. Name a new folder", wanted.string()));
    }
    path_ = wanted_.parent_path() / fmt::format(".{}.{}.draft", wanted_.filename().string(), ::getpid());
    std::error_code error;
    fs::remove_all(path_, error);
    if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
    if (error) throw InputError(fmt::format("cannot make {}: {}", wanted.string(), error.message()));
  }
  ~DraftFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;

  const fs::path& path() const { return path_; }
  void finish() const {
    fs::rename(path_, wanted_);
    sync_folder(wanted_.parent_path());
  }

 private:
  fs::path wanted_;
  fs::path path_;
};

// Returns the checksum of what was copied.
std::string copy_database(const StoreReading& from, const fs::path& to) {
  DatabaseBuilder builder(to / from.marker.data);
  ContentChecksum checksum;
  from.database->scan("", [&](std::string_view key, std::string_view value) {
    checksum.add(key, value);
    builder.put(key, value);
    return true;
  });
  builder.finish();
  return checksum.text();
}

}  // namespace

void back_up(const fs::path& store, const fs::path& backup) {
  StoreReading source(store);
  const DraftFolder draft(backup);
  const std::string content = copy_database(source, draft.path());
  if (!source.marker.content.empty() && source.marker.content != content) {
    throw StoreError(fmt::format("the backup {} is damaged: its content does not match its checksum", store.string()));
  }
  source.marker.content = content;
  source.marker.write(draft.path());
  draft.finish();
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
  if (copy_database(source, draft.path()) != std::exchange(source.marker.content, "")) {
    throw StoreError(fmt::format("the backup {} is damaged: its content does not match its checksum", backup.string()));
  }
  source.marker.write(draft.path());
  size_t erased = 0;
  if (erasures) {
    StoreFolder folder(draft.path());
    DiskStore restored(folder, options);
    erased = repeat_erasures(restored, *erasures->database);
    purge_erasures(restored);
  }
  draft.finish();
  return erased;
}

}  // namespace precedent
