#include "store/rebuild/copy.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "store/disk/erasure_journal.hpp"

namespace precedent {

namespace fs = std::filesystem;

StoreReading::StoreReading(const fs::path& path) : marker(Marker::read(path)) {
  if (marker.data.empty()) throw InputError("the store " + path.string() + " has never been written to");
  if (!marker.content.empty()) {
    database = std::make_unique<Database>(path / marker.data, Database::Mode::kRead);
    return;
  }
  // A secondary instance takes a missing file for one that is yet to come. A writer has checked for that, and without
  // one it is checked here.
  if (const Descriptor idle = hold_off_writers(path)) {
    marker = Marker::read(path);
    const Database checked(path / marker.data, Database::Mode::kRead);
    unfinished = unfinished_erasures(path, checked);
  }
  database = std::make_unique<Database>(path / marker.data, Database::Mode::kFollow);
}

DraftFolder::DraftFolder(const fs::path& wanted) : wanted_(fs::weakly_canonical(fs::absolute(wanted))) {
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

DraftFolder::~DraftFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void DraftFolder::finish() const {
  fs::rename(path_, wanted_);
  sync_folder(wanted_.parent_path());
}

void DatabaseBuilder::put(std::string_view key, std::string_view value) {
  database_.put(key, value);
  commit_if_full();
}

void DatabaseBuilder::commit_if_full() {
  constexpr size_t kBatchBytes = size_t{1} << 20;
  if (database_.staged_bytes() >= kBatchBytes) database_.commit();
}

void DatabaseBuilder::finish() {
  database_.commit();
  database_.flush();
}

}  // namespace precedent
