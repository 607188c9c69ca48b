#include "store/disk/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

namespace fs = std::filesystem;

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string last_error() { return std::generic_category().message(errno); }

void write_all(const Descriptor& file, std::string_view bytes, const std::string& what) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw std::runtime_error(fmt::format("cannot write {}: {}", what, last_error()));
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
  }
}

void sync_folder(const fs::path& folder) {
  const Descriptor file(::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!file || ::fsync(file.get()) != 0) {
    throw std::runtime_error(fmt::format("cannot sync {}: {}", folder.string(), last_error()));
  }
}

std::string read_small_file(const fs::path& path, size_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  std::array<char, 1 << 16> chunk;
  while (content.size() <= max_bytes) {
    const ssize_t size = file ? ::read(file.get(), chunk.data(), chunk.size()) : -1;
    if (size < 0) throw InputError(fmt::format("cannot read {}: {}", path.string(), last_error()));
    if (size == 0) return content;
    content.append(chunk.data(), static_cast<size_t>(size));
  }
  throw InputError(fmt::format("{} is larger than the limit of {} bytes", path.string(), with_commas(max_bytes)));
}

AtomicFile::AtomicFile(fs::path path, Readers readers) : path_(std::move(path)) {
  std::error_code unknown;
  const fs::file_status existing = fs::status(path_, unknown);
  if (path_ == "/dev/stdout") {
    file_ = Descriptor(::dup(STDOUT_FILENO));
  } else if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    if (fs::exists(existing)) path_ = fs::canonical(path_);  // Replace what a link points to, not the link.
    draft_ = path_.parent_path() / fmt::format(".{}.{}.draft", path_.filename().string(), ::getpid());
    fs::remove(draft_, unknown);
    const mode_t kept = fs::exists(existing) ? static_cast<mode_t>(existing.permissions()) : 0666;
    const mode_t mode = kept & (readers == Readers::kOwner ? 0600 : 0666);
    file_ = Descriptor(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  }
  if (!file_) throw InputError(fmt::format("cannot write {}: {}", path_.string(), last_error()));
}

AtomicFile::~AtomicFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  constexpr size_t kBufferBytes = 1 << 18;
  buffer_ += bytes;
  if (buffer_.size() >= kBufferBytes) flush();
}

void AtomicFile::flush() {
  write_all(file_, buffer_, path_.string());
  buffer_.clear();
}

void AtomicFile::finish() {
  flush();
  if (draft_.empty()) return;
  if (::fsync(file_.get()) != 0 || ::rename(draft_.c_str(), path_.c_str()) != 0) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path_.string(), last_error()));
  }
  draft_.clear();
  sync_folder(path_.parent_path());
}

void AtomicFile::save(const fs::path& path, std::string_view bytes, Readers readers) {
  AtomicFile file(path, readers);
  file.write(bytes);
  file.finish();
}

TemporaryFolder::TemporaryFolder() {
  std::string path = fs::temp_directory_path() / "precedent-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr)
    throw std::runtime_error(fmt::format("cannot make a temporary folder: {}. Set TMPDIR", last_error()));
  path_ = path;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Descriptor nameless_file() {
  std::string path = fs::temp_directory_path() / "precedent-XXXXXX";
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw std::runtime_error(fmt::format("cannot make a temporary file: {}. Set TMPDIR", last_error()));
  ::unlink(path.c_str());
  return file;
}

}  // namespace precedent
