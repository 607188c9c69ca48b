#include "store/disk/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/function_ref.hpp"
#include "engine/base/hash.hpp"
#include "store/format/bytes.hpp"

namespace precedent {
namespace {

constexpr std::string_view kRecordMark = "\xffREC";

std::string framed(std::span<const std::string> records) {
  std::string bytes;
  for (const std::string& record : records) {
    Writer out(bytes += kRecordMark);
    out.fixed(quick_hash(record));
    out.text(record);
  }
  return bytes;
}

void as_store_error(FunctionRef<void()> use_file) {
  try {
    use_file();
  } catch (const std::runtime_error& error) {
    throw StoreError(error.what());
  }
}

}  // namespace

std::vector<std::string> Journal::read(const std::filesystem::path& path) {
  std::string bytes;
  as_store_error([&] { bytes = std::filesystem::exists(path) ? read_small_file(path, SIZE_MAX) : ""; });
  std::vector<std::string> records;
  for (size_t at = bytes.find(kRecordMark); at != std::string::npos; at = bytes.find(kRecordMark, at)) {
    at += kRecordMark.size();
    try {
      Reader in(std::string_view(bytes).substr(at));
      const auto checksum = in.fixed<uint64_t>();
      const std::string_view record = in.text();
      if (quick_hash(record) != checksum) continue;
      records.emplace_back(record);
      at = static_cast<size_t>(record.data() + record.size() - bytes.data());
    } catch (const DamageError&) {  // The next mark starts a record again.
    }
  }
  return records;
}

void Journal::open() {
  if (file_) return;
  Descriptor file(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file) throw StoreError(fmt::format("cannot write {}: {}", path_.string(), last_error()));
  sync_folder(path_.parent_path());
  // Where the space cannot be had, the journal still works until the disk is full.
  if (reserved_bytes_ > 0) ::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(reserved_bytes_));
  file_ = std::move(file);
}

void Journal::append(std::span<const std::string> records) {
  as_store_error([&] {
    open();
    write_all(file_, framed(records), path_.string());
    if (::fdatasync(file_.get()) != 0)
      throw StoreError(fmt::format("cannot sync {}: {}", path_.string(), last_error()));
  });
}

void Journal::replace(std::span<const std::string> records) {
  as_store_error([&] {
    file_ = {};
    AtomicFile::save(path_, framed(records), AtomicFile::Readers::kOwner);
    open();
  });
}

}  // namespace precedent
