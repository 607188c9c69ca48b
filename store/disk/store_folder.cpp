#include "store/disk/store_folder.hpp"

#include <algorithm>
#include <map>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMarkerFile = "PRECEDENT";
constexpr std::string_view kKeyFile = "hashing.key";
constexpr const char* kKeyVariable = "PRECEDENT_HASH_KEY";
constexpr size_t kMinKeyLength = 32;

std::string check_of(const std::string& key) {
  return to_hex(hmac_sha256(key,
                            "\xff"
                            "key check"))
      .substr(0, 16);
}

// From format 3 the marker is written twice, each with a checksum, so that a flipped byte costs nothing.
std::string with_checksum(std::string_view body) {
  return fmt::format("{}checksum {}\nend\n", body, fingerprint_of(body));
}

// A copy whose checksum holds, or else the whole text. That of a newer format is never passed over.
std::string_view sound_copy(std::string_view text) {
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (first_line.starts_with("format ") && plain_number(first_line.substr(7)).value_or(0) > kStoreFormat)
    return first_line;
  for (const std::string_view copy : {text.substr(0, text.size() / 2), text.substr(text.size() / 2)}) {
    if (copy == with_checksum(copy.substr(0, copy.rfind("checksum ")))) return copy;
  }
  return text.find("checksum ") == std::string_view::npos ? text : "";
}

bool is_data_name(std::string_view name) { return name.starts_with("data-") && all_digits(name.substr(5)); }

[[noreturn]] void refuse_key(const fs::path& store, const std::string& source) {
  throw InputError(
      fmt::format("the hashing key in {} is not the one that the store {} was made with", source, store.string()));
}

}  // namespace

Marker Marker::read(const fs::path& store) {
  std::error_code error;
  if (!fs::exists(store / kMarkerFile, error) && !error) {
    throw InputError(fmt::format("{} is not a Precedent store: {}", store.string(),
                                 fs::exists(store) ? "it has no PRECEDENT file" : "there is no such folder"));
  }
  const std::string text = read_small_file(store / kMarkerFile, 4096);
  std::map<std::string_view, std::string> lines;
  for (const std::string_view line : split(sound_copy(text), "\n")) {
    const size_t gap = std::min(line.find(' '), line.size());
    lines[line.substr(0, gap)] = trim(line.substr(gap));
  }
  const double format = all_digits(lines["format"]) ? plain_number(lines["format"]).value_or(0) : 0;
  if (format > kStoreFormat) {
    throw InputError(
        fmt::format("the store {} has format version {}, and this program reads up to {}. Use a newer program",
                    store.string(), lines["format"], kStoreFormat));
  }
  Marker marker{lines["encoder"], lines["key-check"], lines["data"], lines["content"], static_cast<int>(format)};
  const bool named_well = marker.data.empty() || is_data_name(marker.data);
  if (marker.format == 0 || marker.encoder.empty() || marker.key_check.empty() || !named_well ||
      !lines.contains("end")) {
    throw DamageError(fmt::format("{} is damaged", (store / kMarkerFile).string()));
  }
  marker.has_old_cards = marker.format < 3 || lines.contains("old-cards");
  marker.needs_upgrade = marker.format < 3 || lines.contains("needs-upgrade");
  marker.is_salvaged = lines.contains("salvaged");
  return marker;
}

void Marker::write(const fs::path& store) const {
  const std::string text = with_checksum(fmt::format(
      "format {}\nencoder {}\nkey-check {}\ndata {}\ncontent {}\n{}{}{}", format, encoder, key_check, data, content,
      has_old_cards ? "old-cards\n" : "", needs_upgrade ? "needs-upgrade\n" : "", is_salvaged ? "salvaged\n" : ""));
  AtomicFile::save(store / kMarkerFile, text + text, AtomicFile::Readers::kOwner);
}

void Marker::check_encoder(const fs::path& store, const std::string& fingerprint) const {
  if (encoder == fingerprint) return;
  throw InputError(
      fmt::format("the store {} was written with encoder {}, and this configuration's encoder is {}. Use the store's "
                  "own configuration, or convert the store with `precedent reencode`",
                  store.string(), encoder, fingerprint));
}

bool is_vacant(const fs::path& store) {
  if (!fs::exists(store)) return true;
  return fs::is_directory(store) &&
         std::all_of(fs::directory_iterator(store), {}, [](const fs::directory_entry& entry) {
           const std::string name = entry.path().filename().string();
           return name == "lost+found" || (name.starts_with(".PRECEDENT.") && name.ends_with(".draft"));
         });
}

std::optional<std::string> find_hashing_key(const fs::path& store, const Secrets& secrets) {
  const std::optional<Marker> marker = is_vacant(store) ? std::nullopt : std::optional(Marker::read(store));
  std::optional<std::string> key = environment(kKeyVariable);
  const std::string source = key ? kKeyVariable : (secrets.folder() / kKeyFile).string();
  if (!key) key = secrets.read(kKeyFile);
  if (marker && !key) {
    throw InputError(fmt::format("the hashing key of the store {} is missing. Put it back in {}, or set {}",
                                 store.string(), source, kKeyVariable));
  }
  if (marker && marker->key_check != check_of(*key)) refuse_key(store, source);
  if (key && key->size() < kMinKeyLength) {
    throw InputError(fmt::format("the hashing key in {} needs at least {} characters", source, kMinKeyLength));
  }
  return key;
}

Descriptor hold_off_writers(const fs::path& store) {
  Descriptor folder(::open(store.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return folder && ::flock(folder.get(), LOCK_SH | LOCK_NB) == 0 ? std::move(folder) : Descriptor();
}

StoreFolder::StoreFolder(fs::path path, std::string hashing_key)
    : path_(std::move(path)), hashing_key_(std::move(hashing_key)), marker_(Marker::read(path_)) {
  lock();
  marker_ = Marker::read(path_);  // Its last writer may have changed it before letting go.
  if (!marker_.content.empty()) {
    throw InputError(fmt::format("{} is a backup. Make a store from it with `precedent restore`", path_.string()));
  }
}

StoreFolder::StoreFolder(fs::path path, const std::string& encoder, const std::string& hashing_key,
                         const Secrets& secrets)
    : path_(std::move(path)) {
  if (is_vacant(path_)) {
    std::error_code error;
    if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all);
    if (error) throw InputError(fmt::format("cannot make the store {}: {}", path_.string(), error.message()));
    lock();
    if (is_vacant(path_)) {
      if (!find_hashing_key(path_, secrets)) secrets.keep(kKeyFile, hashing_key);
      set_marker({encoder, check_of(hashing_key)});
      sync_folder(path_ / "..");
      return;
    }
    lock_ = {};
  }
  *this = StoreFolder(path_, hashing_key);
  if (marker_.key_check != check_of(hashing_key)) refuse_key(path_, "use");
  marker_.check_encoder(path_, encoder);
}

void StoreFolder::lock() {
  lock_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) throw InputError(fmt::format("cannot open the store {}: {}", path_.string(), last_error()));
  constexpr auto kPause = std::chrono::milliseconds(20);
  constexpr int kMostPauses = 3000;
  for (int pauses = 0; ::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0; ++pauses) {
    // A reader holds the lock only while it opens the store, so wait for a reader but not for a writer.
    if (pauses == kMostPauses || !hold_off_writers(path_))
      throw InputError(fmt::format("the store {} is in use by another process", path_.string()));
    std::this_thread::sleep_for(kPause);
  }
}

void StoreFolder::remove_other_data() const {
  // If the marker names a missing database, the one about to be deleted may be the only copy.
  if (!marker_.data.empty() && !fs::is_directory(path_ / marker_.data)) {
    throw StoreError(fmt::format(
        "{} names the database {}, which is not there. Nothing was changed. Put it back, or correct that line",
        (path_ / kMarkerFile).string(), marker_.data));
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename().string();
    if (is_data_name(name) && name != marker_.data) fs::remove_all(entry.path());
  }
}

Marker StoreFolder::next_marker() const {
  Marker marker = marker_;
  marker.format = kStoreFormat;
  marker.data =
      fmt::format("data-{}", marker.data.empty() ? 1 : std::stoull(marker.data.substr(marker.data.find('-') + 1)) + 1);
  return marker;
}

void StoreFolder::set_marker(const Marker& marker) {
  marker.write(path_);
  marker_ = marker;
}

}  // namespace precedent
