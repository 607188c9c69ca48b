#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "api/input/files/table.hpp"
#include "store/disk/files.hpp"

namespace precedent {

// The rows that could not be read. By default they stop the run; with a file for rejects they are written there.
class BadRows {
 public:
  // `rejects` may be empty.
  explicit BadRows(const std::filesystem::path& rejects = {});

  // Throws InputError once it has as many as are worth listing, unless they are being set aside.
  void add(size_t file, const std::string& file_name, size_t line, std::string cause);

  size_t count() const { return rows_.size(); }

  // Throws InputError if there are any that are not being set aside.
  void check() const;

  // Drafts the file of rejects. Rows are read again, so that cards are not held in memory meanwhile.
  void draft(size_t file_count, FunctionRef<Table(size_t)> open);
  void finish();

 private:
  struct Bad {
    size_t file;
    size_t line;
    std::string cause;
  };

  std::optional<AtomicFile> rejects_;
  std::vector<Bad> rows_;
  std::string listing_;
};

}  // namespace precedent
