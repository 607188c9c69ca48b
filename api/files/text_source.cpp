#include "api/files/text_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include "engine/base/errors.hpp"

namespace precedent {
namespace {

constexpr size_t kChunkBytes = 1 << 17;

void refuse_other_formats(std::string_view start) {
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError("this is a workbook or a zip archive. In a spreadsheet, use Save As and choose CSV UTF-8");
  }
  if (start.starts_with("PAR1")) {
    throw InputError(
        "this is a Parquet file. Export it as CSV, for example with duckdb -c \"COPY (FROM 'in.parquet') TO "
        "'out.csv'\"");
  }
}

std::shared_ptr<UConverter> open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  std::shared_ptr<UConverter> converter(ucnv_open(encoding.c_str(), &status), ucnv_close);
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0) {
    throw InputError(
        fmt::format("--encoding: \"{}\" is not a known encoding. Try utf-8, windows-1252 or utf-16", encoding));
  }
  return converter;
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status {};
  const auto fail = [&] { throw InputError(fmt::format("cannot read {}: {}", name_, last_error())); };
  if (!file_ || ::fstat(file_.get(), &status) != 0) fail();
  if (S_ISREG(status.st_mode) && path != "-") {
    file_ = {};  // Opened again by name, so that thousands of files need no more descriptors than one.
    return;
  }
  Descriptor copy(::memfd_create("input", MFD_CLOEXEC));
  std::vector<char> chunk(kChunkBytes);
  while (const ssize_t size = ::read(file_.get(), chunk.data(), chunk.size())) {
    if (size < 0) fail();
    write_all(copy, {chunk.data(), static_cast<size_t>(size)}, "a copy of " + name_);
  }
  file_ = std::move(copy);
}

Descriptor InputFile::reopen() const {
  const std::string path = file_ ? fmt::format("/proc/self/fd/{}", file_.get()) : name_;
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw InputError(fmt::format("cannot read {}: {}", name_, last_error()));
  return file;
}

TextSource::TextSource(const InputFile& file, const std::string& encoding)
    : encoding_(encoding),
      file_(gzdopen(::dup(file.reopen().get()), "rb"), gzclose),
      from_(open_converter(encoding)),
      to_(open_converter("utf-8")),
      bytes_(kChunkBytes) {
  if (!file_) throw std::runtime_error(fmt::format("cannot read {}: {}", file.name(), last_error()));
}

size_t TextSource::read_bytes() {
  const int size = gzread(file_.get(), bytes_.data(), static_cast<unsigned>(bytes_.size()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw InputError("cannot be read: " + last_error());
  if (size < 0 || status != Z_OK) throw InputError("the gzip data is damaged, or ends early");
  return static_cast<size_t>(size);
}

bool TextSource::read(std::string& out) {
  if (!failure_.empty()) throw InputError(failure_);
  if (ended_) return false;
  const std::string_view bytes(bytes_.data(), read_bytes());
  if (!started_) refuse_other_formats(bytes);
  ended_ = bytes.empty();

  const size_t start = out.size();
  std::array<UChar, 4096> pivot;
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  const char* source = bytes.data();
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  while (status == U_BUFFER_OVERFLOW_ERROR) {
    const size_t used = out.size();
    out.resize(used + bytes.size() + 16);
    char* target = out.data() + used;
    status = U_ZERO_ERROR;
    ucnv_convertEx(to_.get(), from_.get(), &target, out.data() + out.size(), &source, bytes.data() + bytes.size(),
                   pivot.data(), &pivot_source, &pivot_target, pivot.data() + pivot.size(), 0, ended_ ? 1 : 0, &status);
    out.resize(static_cast<size_t>(target - out.data()));
  }
  const size_t nul = out.find('\0', start);
  if (U_FAILURE(status) != 0 || nul != std::string::npos) {
    out.resize(std::min(nul, out.size()));
    failure_ = fmt::format(
        "the text is not valid {}. Name its encoding, for example --encoding windows-1252 or --encoding utf-16",
        encoding_ == "utf-8" ? "UTF-8" : encoding_);
  }
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (!std::exchange(started_, true) && std::string_view(out).substr(start).starts_with(kByteOrderMark)) {
    out.erase(start, kByteOrderMark.size());
  }
  return true;
}

}  // namespace precedent
