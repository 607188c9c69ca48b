#include "api/input/files/text_source.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unicode/ucnv.h>
#include <unistd.h>
#include <zlib.h>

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

Descriptor open_input(const std::string& path, const std::string& name) {
  Descriptor file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw InputError(fmt::format("cannot read {}: {}", name, last_error()));
  return file;
}

Spool::Source through_gzip(const Descriptor& from, const std::string& name) {
  const std::shared_ptr<gzFile_s> file(gzdopen(::dup(from.get()), "rb"), gzclose);
  if (!file) throw std::runtime_error(fmt::format("cannot read {}: {}", name, last_error()));
  return [file](std::span<char> out) {
    const int size = gzread(file.get(), out.data(), static_cast<unsigned>(out.size()));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) throw InputError("cannot be read: " + last_error());
    if (size < 0 || status != Z_OK) throw InputError("the gzip data is damaged, or ends early");
    return static_cast<size_t>(size);
  };
}

}  // namespace

InputFile::InputFile(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  const Descriptor file = open_input(path, name_);
  struct stat status{};
  if (path == "-" || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
    piped_ = std::make_shared<Spool>(through_gzip(file, name_));
}

Spool::Source InputFile::open() const {
  if (!piped_) return through_gzip(open_input(name_, name_), name_);
  return [spool = piped_, offset = uint64_t{0}](std::span<char> out) mutable {
    const size_t size = spool->read(offset, out);
    offset += size;
    return size;
  };
}

TextSource::TextSource(const InputFile& file, const std::string& encoding)
    : encoding_(encoding),
      read_bytes_(file.open()),
      from_(open_converter(encoding)),
      to_(open_converter("utf-8")),
      bytes_(kChunkBytes) {}

bool TextSource::read(std::string& out) {
  if (!failure_.empty()) throw InputError(failure_);
  if (ended_) return false;
  const std::string_view bytes(bytes_.data(), read_bytes_(bytes_));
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
