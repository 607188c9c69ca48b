#include "api/input/files/bad_rows.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "api/input/fields/names.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

constexpr size_t kListed = 5;

}  // namespace

BadRows::BadRows(const std::filesystem::path& rejects) {
  if (!rejects.empty()) rejects_.emplace(rejects, AtomicFile::Readers::kOwner);
}

void BadRows::add(size_t file, const std::string& file_name, size_t line, std::string cause) {
  if (!rejects_) listing_ += count() < kListed ? fmt::format("{}:{}: {}\n", file_name, line, cause) : "... and more.\n";
  rows_.push_back({file, line, std::move(cause)});
  if (count() > kListed) check();
}

void BadRows::check() const {
  if (listing_.empty()) return;
  throw InputError(listing_ + "Nothing was changed. Correct the rows, or set them aside with --rejects FILE");
}

void BadRows::draft(size_t file_count, FunctionRef<Table(size_t)> open) {
  if (!rejects_) return;
  std::vector<std::string> keys;
  std::vector<std::vector<size_t>> places(file_count);  // Of each file's columns among all files' columns.
  std::string out = "rejected_file,rejected_line,rejected_because";
  for (size_t file = 0; file < file_count; ++file) {
    const Table table = open(file);
    for (const std::string& column : table.columns()) {
      auto place = static_cast<size_t>(std::ranges::find(keys, name_key(column)) - keys.begin());
      if (std::ranges::find(places[file], place) != places[file].end()) place = keys.size();
      places[file].push_back(place);
      if (place < keys.size()) continue;
      keys.push_back(name_key(column));
      append_csv_text(out += ',', column);
    }
  }
  rejects_->write(out + "\n");
  std::ranges::stable_sort(rows_, {}, [](const Bad& bad) { return std::pair(bad.file, bad.line); });
  for (auto bad = rows_.begin(); bad != rows_.end();) {
    const size_t file = bad->file;
    Table table = open(file);
    for (Row row; bad != rows_.end() && bad->file == file; ++bad) {
      while (row.line < bad->line && table.next(row)) {
      }
      std::vector<std::string_view> cells(keys.size());
      for (size_t i = 0; i < row.cells.size(); ++i)
        (i < places[file].size() ? cells[places[file][i]] : cells.emplace_back()) = row.cells[i];
      out.clear();
      append_csv_text(out, table.name());
      append_csv_text(out += fmt::format(",{},", bad->line), bad->cause);
      for (const std::string_view cell : cells) append_csv_text(out += ',', cell);
      rejects_->write(out + "\n");
    }
  }
}

void BadRows::finish() {
  if (rejects_) rejects_->finish();
}

}  // namespace precedent
