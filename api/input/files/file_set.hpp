#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "api/input/files/bad_rows.hpp"
#include "api/input/files/row_reader.hpp"

namespace precedent {

// The files of one command, with their columns found and their conventions inferred. Every command reads through this.
class FileSet {
 public:
  FileSet(const std::vector<std::string>& paths, InputOptions options, Wanted wanted);
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;

  size_t size() const { return files_.size(); }
  const std::string& name(size_t file) const { return files_[file].name(); }
  Table open(size_t file) const { return {files_[file], options_of(file), expected_}; }
  bool is_export(size_t file) const { return exports_[file]; }
  bool has_export() const { return std::ranges::count(exports_, true) > 0; }

  // Whether any of the files has the field.
  bool has(std::string_view field) const;

  // Makes rows without an id also keep their text as it was written, in RowContent::as_written.
  void keep_written_text() { wanted_.as_written = true; }

  using Visitor = FunctionRef<void(RowContent&, size_t file, size_t line)>;
  // Visits every row in file order. A FieldError from `visit` makes the row a bad one.
  void read(BadRows& bad, Visitor visit);
  // The same, and then hands the good rows to `take`, in order. With threads, that runs while the next are read.
  void read(BadRows& bad, Visitor check, Visitor take, size_t threads);

  const Wanted& wanted() const { return wanted_; }

 private:
  const InputOptions& options_of(size_t file) const { return exports_[file] ? export_options_ : options_; }
  void check_columns() const;

  InputOptions options_;
  InputOptions export_options_;
  std::vector<bool> exports_;
  Wanted wanted_;
  std::vector<std::string> expected_;
  std::vector<InputFile> files_;
  std::vector<RowReader> readers_;
};

}  // namespace precedent
