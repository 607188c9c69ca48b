#include "store/disk/readable_scan.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include <rocksdb/table_properties.h>

namespace precedent {
namespace {

constexpr size_t kSearchBytes = 40;  // More than any key has.

// Halfway between two keys, taken as numbers of that many bytes.
std::string key_between(const std::string& low, const std::string& high) {
  std::vector<unsigned> sums(kSearchBytes + 1);
  for (size_t i = kSearchBytes; i > 0; --i) {
    sums[i] += unsigned{static_cast<uint8_t>(low[i - 1])} + static_cast<uint8_t>(high[i - 1]);
    sums[i - 1] = sums[i] >> 8;
  }
  std::string middle(kSearchBytes, '\0');
  for (size_t i = 0; i < kSearchBytes; ++i)
    middle[i] = static_cast<char>((sums[i] & 1) << 7 | (sums[i + 1] & 255) >> 1);
  return middle;
}

// RocksDB does not say which keys a damaged block has. The first key past it is the lowest from which a seek does not
// meet the same failure.
std::string first_key_past(rocksdb::DB& db, const rocksdb::ReadOptions& options, std::string low,
                           const rocksdb::Status& failure) {
  low.resize(kSearchBytes, '\0');
  std::string high(kSearchBytes, '\xff');
  for (std::string middle = key_between(low, high); middle != low; middle = key_between(low, high)) {
    const std::unique_ptr<rocksdb::Iterator> cursor(db.NewIterator(options));
    cursor->Seek(middle);
    (cursor->status().ToString() == failure.ToString() ? low : high) = middle;
  }
  return high;
}

std::optional<uint64_t> file_named_in(rocksdb::DB& db, const rocksdb::Status& failure) {
  std::vector<rocksdb::LiveFileMetaData> files;
  db.GetLiveFilesMetaData(&files);
  const auto named = std::ranges::find_if(files, [cause = failure.ToString()](const rocksdb::LiveFileMetaData& file) {
    return cause.find(file.name) != std::string::npos;
  });
  return named == files.end() ? std::nullopt : std::optional(named->file_number);
}

}  // namespace

rocksdb::Status scan_range(rocksdb::DB& db, rocksdb::ReadOptions options, const Changes::Range& range,
                           Changes::Visitor visit, std::string* last) {
  const rocksdb::Slice lower(range.from);
  const rocksdb::Slice upper(range.until);
  options.iterate_lower_bound = &lower;
  options.iterate_upper_bound = range.until.empty() ? nullptr : &upper;
  const std::unique_ptr<rocksdb::Iterator> cursor(db.NewIterator(options));
  range.backwards ? cursor->SeekToLast() : cursor->Seek(lower);
  for (; cursor->Valid(); range.backwards ? cursor->Prev() : cursor->Next()) {
    if (last != nullptr) last->assign(cursor->key().data(), cursor->key().size());
    if (!visit(cursor->key().ToStringView(), cursor->value().ToStringView())) return rocksdb::Status::OK();
  }
  return cursor->status();
}

rocksdb::Status scan_round_damage(rocksdb::DB& db, const rocksdb::ReadOptions& options, const Changes::Range& range,
                                  Changes::Visitor visit, FunctionRef<void(const rocksdb::Status&)> on_damage) {
  bool going = true;
  const auto run_pipelined = [&](std::string_view key, std::string_view value) { return going = visit(key, value); };
  for (std::string from(range.from); going && (range.until.empty() || from < range.until);) {
    std::string last;
    rocksdb::Status failure = scan_range(db, options, {from, range.until}, run_pipelined, &last);
    if (!failure.IsCorruption()) return failure;
    on_damage(failure);
    if (!last.empty()) from = last + '\0';
    const std::string past = first_key_past(db, options, from, failure);
    const std::optional<uint64_t> file = file_named_in(db, failure);
    // If the filter did not keep the file out, it cannot even be opened, and a second try would fail alike.
    rocksdb::TableProperties damaged;
    damaged.orig_file_number = file.value_or(0);
    if (file && (!options.table_filter || options.table_filter(damaged))) {
      rocksdb::ReadOptions others = options;
      others.table_filter = [&](const rocksdb::TableProperties& table) {
        return table.orig_file_number != *file && (!options.table_filter || options.table_filter(table));
      };
      const std::string_view until =
          range.until.empty() ? std::string_view(past) : std::min<std::string_view>(past, range.until);
      failure = scan_round_damage(db, others, {from, until}, run_pipelined, on_damage);
      if (!failure.ok()) return failure;
    }
    if (past <= from) break;
    from = past;
  }
  return rocksdb::Status::OK();
}

}  // namespace precedent
