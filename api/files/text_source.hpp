#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "store/disk/files.hpp"

struct gzFile_s;
struct UConverter;

namespace precedent {

// A file that can be read more than once. "-" is standard input. What comes through a pipe is held in memory, never
// on disk, because it has card numbers in it.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  const std::string& name() const { return name_; }
  Descriptor reopen() const;

 private:
  std::string name_;
  Descriptor file_;
};

// A file's text as UTF-8, through gzip if it is compressed.
class TextSource {
 public:
  TextSource(const InputFile& file, const std::string& encoding);

  // Appends more text; false at the end. Throws InputError, without a place, once all good text has been handed over.
  bool read(std::string& out);

 private:
  size_t read_bytes();

  std::string encoding_;
  std::shared_ptr<gzFile_s> file_;
  std::shared_ptr<UConverter> from_;
  std::shared_ptr<UConverter> to_;
  std::vector<char> bytes_;
  std::string failure_;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace precedent
