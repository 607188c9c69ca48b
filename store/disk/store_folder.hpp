#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "store/disk/files.hpp"
#include "store/disk/secrets.hpp"

namespace precedent {

inline constexpr int kStoreFormat = 3;

// The text file that makes a folder a store. It is checked before RocksDB is opened, so a refusal touches nothing.
struct Marker {
  std::string encoder;
  std::string key_check;
  std::string data{};     // The folder of the database; empty until that has been created.
  std::string content{};  // A checksum of every key and value. Only a backup has one.

  int format = kStoreFormat;
  bool has_old_cards = false;  // It began before format 3, so it may hold a card under an odd spelling.
  bool needs_upgrade = false;  // Its text is still as it was before format 3.
  bool is_salvaged = false;    // A backup of a damaged store, which lacks what could not be read.

  // Throws InputError if the folder is not a store, or is one of a newer format.
  static Marker read(const std::filesystem::path& store);
  void write(const std::filesystem::path& store) const;

  void check_encoder(const std::filesystem::path& store, const std::string& fingerprint) const;
};

// Whether a store could be created here without disturbing anything.
bool is_vacant(const std::filesystem::path& store);

// The hashing key, from PRECEDENT_HASH_KEY or the secrets folder, checked against the store if there is one.
// Empty only for a vacant folder whose key has yet to be made.
std::optional<std::string> find_hashing_key(const std::filesystem::path& store, const Secrets& secrets);

// A lock that makes writers wait for as long as it is held. Empty if a writer already has the store.
Descriptor hold_off_writers(const std::filesystem::path& store);

// The sole right to write to a store. It lasts as long as this object, or its process.
class StoreFolder {
 public:
  // Takes an existing store. Without its hashing key, a store of an earlier format is not upgraded yet.
  explicit StoreFolder(std::filesystem::path path, std::string hashing_key = "");

  // Takes a store that has this encoder and key, or creates one in a vacant folder and keeps the key.
  StoreFolder(std::filesystem::path path, const std::string& encoder, const std::string& hashing_key,
              const Secrets& secrets);

  const std::filesystem::path& path() const { return path_; }
  const Marker& marker() const { return marker_; }
  const std::string& hashing_key() const { return hashing_key_; }
  void set_marker(const Marker& marker);

  // The marker with the name of a database that is to be built beside the present one, and then take over.
  Marker next_marker() const;
  // Deletes the databases that the marker does not name: what a re-encoding left, finished or not.
  void remove_other_data() const;

 private:
  void lock();

  std::filesystem::path path_;
  std::string hashing_key_;
  Descriptor lock_;
  Marker marker_;
};

}  // namespace precedent
