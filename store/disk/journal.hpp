#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "store/disk/files.hpp"

namespace precedent {

// A file of checksummed records beside the database, for what must outlast the database's own failure. One thread at a
// time writes it, and any process may read it. Every failure is a StoreError.
class Journal {
 public:
  // The file is made by the first write. It then holds `reserved_bytes` of the disk, so that it can grow when that is
  // full.
  explicit Journal(std::filesystem::path path, size_t reserved_bytes = 0)
      : path_(std::move(path)), reserved_bytes_(reserved_bytes) {}

  // Oldest first. A torn or damaged record is passed over, and costs no other.
  static std::vector<std::string> read(const std::filesystem::path& path);

  // These return once the records are on the disk.
  void append(std::span<const std::string> records);
  void replace(std::span<const std::string> records);

 private:
  void open();

  std::filesystem::path path_;
  size_t reserved_bytes_;
  Descriptor file_;
};

}  // namespace precedent
