#include "store/disk/table_repair.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <memory>
#include <numeric>
#include <sstream>

#include <rocksdb/sst_file_reader.h>

#include "engine/base/function_ref.hpp"
#include "engine/base/hash.hpp"
#include "store/disk/tuning.hpp"
#include "store/format/bytes.hpp"

namespace precedent {
namespace {

// Of RocksDB's block-based tables, up to their format 5.
constexpr size_t kFooterBytes = 53;
constexpr size_t kTrailerBytes = 5;  // The kind of compression, and a checksum.

bool has_right_checksum(std::string_view block) {
  constexpr uint32_t kMixer = 0x6b9083d9;
  const size_t size = block.size() - kTrailerBytes;
  const uint32_t checksum =
      static_cast<uint32_t>(quick_hash(block.substr(0, size))) ^ static_cast<uint8_t>(block[size]) * kMixer;
  return checksum == Reader(block.substr(size + 1)).fixed<uint32_t>();
}

rocksdb::Status try_table(const std::filesystem::path& table) {
  rocksdb::SstFileReader reader(tuned_options({}));
  if (rocksdb::Status status = reader.Open(table); !status.ok()) return status;
  rocksdb::ReadOptions options;
  options.total_order_seek = true;
  const std::unique_ptr<rocksdb::Iterator> cursor(reader.NewIterator(options));
  cursor->SeekToFirst();
  return cursor->status();
}

// Tries every other value of every byte, those with fewer flipped bits first. False, with the bytes as they were, if
// none is right.
bool try_each_byte(std::string& bytes, FunctionRef<bool()> is_right) {
  std::array<uint8_t, 255> flips{};
  std::iota(flips.begin(), flips.end(), 1);
  std::ranges::stable_sort(flips, {}, [](uint8_t flip) { return flip == 255 ? 1 : std::popcount(flip); });
  for (const uint8_t flip : flips) {
    for (char& byte : bytes) {
      byte = static_cast<char>(byte ^ flip);
      if (is_right()) return true;
      byte = static_cast<char>(byte ^ flip);
    }
  }
  return false;
}

}  // namespace

bool is_table_usable(const std::filesystem::path& table) { return try_table(table).ok(); }

void correct_one_byte(const std::filesystem::path& table) {
  constexpr uint64_t kLargestBlock = 1 << 20;
  const uint64_t file_size = std::filesystem::file_size(table);
  std::fstream file(table, std::ios::in | std::ios::out | std::ios::binary);
  const auto search = [&](uint64_t offset, uint64_t size, FunctionRef<bool(const std::string&)> is_right) {
    if (size > std::min(file_size, kLargestBlock) || offset > file_size - size) return false;
    std::string bytes(size, '\0');
    file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
    const bool found = try_each_byte(bytes, [&] { return is_right(bytes); });
    file.seekp(static_cast<std::streamoff>(offset)).write(bytes.data(), std::ssize(bytes)).flush();
    return found;
  };
  // Only the error's text says which block it was.
  const std::string failure = try_table(table).ToString();
  std::istringstream place(failure.substr(std::min(failure.rfind(" offset "), failure.size())));
  std::string word;
  uint64_t offset = 0;
  uint64_t size = 0;
  if (place >> word >> offset >> word >> size &&
      search(offset, size + kTrailerBytes, [](const std::string& block) { return has_right_checksum(block); }))
    return;
  search(file_size - kFooterBytes, kFooterBytes, [&](const std::string& footer) {
    file.seekp(static_cast<std::streamoff>(file_size - kFooterBytes)).write(footer.data(), std::ssize(footer)).flush();
    return is_table_usable(table);
  });
}

}  // namespace precedent
