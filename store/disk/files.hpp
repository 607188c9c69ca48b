#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace precedent {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// The text of errno.
std::string last_error();

// These throw std::runtime_error, naming `what`.
void write_all(const Descriptor& file, std::string_view bytes, const std::string& what);
void sync_folder(const std::filesystem::path& folder);

// Throws InputError for a file that cannot be read or is larger than `max_bytes`.
std::string read_small_file(const std::filesystem::path& path, size_t max_bytes);

// A file that appears whole on `finish`, or not at all. A device or pipe is written directly.
class AtomicFile {
 public:
  enum class Readers : bool { kOwner, kAnyone };

  AtomicFile(std::filesystem::path path, Readers readers);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void finish();

  static void save(const std::filesystem::path& path, std::string_view bytes, Readers readers);

 private:
  void flush();

  std::filesystem::path path_;
  std::filesystem::path draft_;  // Empty for a device, and once finished.
  Descriptor file_;
  std::string buffer_;
};

// A folder in TMPDIR that only its owner can read, and that is deleted with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A file in TMPDIR that has no name, so that nothing is left behind.
Descriptor nameless_file();

}  // namespace precedent
