#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "api/input/files/spool.hpp"
#include "store/disk/files.hpp"

struct UConverter;

namespace precedent {

// A file that can be read more than once. "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  const std::string& name() const { return name_; }

  // Its bytes from the start, through gzip if it is compressed.
  Spool::Source open() const;

 private:
  std::string name_;
  std::shared_ptr<Spool> piped_;  // Null for an ordinary file, which is opened again by name.
};

// A file's text as UTF-8.
class TextSource {
 public:
  TextSource(const InputFile& file, const std::string& encoding);

  // Appends more text; false at the end. Throws InputError, without a place, once all good text has been handed over.
  bool read(std::string& out);

 private:
  std::string encoding_;
  Spool::Source read_bytes_;
  std::shared_ptr<UConverter> from_;
  std::shared_ptr<UConverter> to_;
  std::vector<char> bytes_;
  std::string failure_;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace precedent
