#include "api/input/files/file_set.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "api/input/fields/names.hpp"
#include "api/input/fields/values.hpp"
#include "api/input/files/export.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/base/workers.hpp"

namespace precedent {
namespace {

void survey(Table& table, std::vector<Binding>& bindings) {
  std::vector<Binding*> unsure;
  for (Binding& binding : bindings) {
    if (binding && binding.type != Binding::Type::kText) unsure.push_back(&binding);
  }
  for (Row row; !unsure.empty() && table.next(row);) {
    if (!row.problem.empty()) continue;
    for (Binding* binding : unsure) binding->see(row);
    std::erase_if(unsure, [](const Binding* binding) { return binding->survey.is_sure(); });
  }
}

}  // namespace

FileSet::FileSet(const std::vector<std::string>& paths, InputOptions options, Wanted wanted)
    : options_(std::move(options)), wanted_(std::move(wanted)) {
  export_options_.time.zone = options_.time.zone;
  export_options_.time.utc_is_local = true;
  export_options_.decimal_mark = DecimalMark::kPoint;
  export_options_.spending_is_negative = false;
  RowReader blank(wanted_, options_);
  std::vector<std::string> fields;
  for (const Binding& binding : blank.bindings()) {
    fields.push_back(binding.field);
    for (const std::string& column : columns_of(binding.field, options_)) expected_.push_back(name_key(column));
  }
  for (const auto& [field, columns] : options_.columns) {
    if (std::ranges::find(fields, field) != fields.end()) continue;
    throw InputError(
        fmt::format("a column is mapped to \"{}\", which is neither a field of a charge nor a declared attribute{}",
                    printable(field), did_you_mean(field, fields)));
  }
  std::set<std::filesystem::path> distinct;
  for (const std::string& path : paths) {
    std::error_code unresolved;
    const std::filesystem::path resolved = std::filesystem::canonical(path, unresolved);
    if (!distinct.insert(unresolved ? std::filesystem::path(path) : resolved).second) continue;
    exports_.push_back(precedent::is_export(files_.emplace_back(path)));
  }
  // An export has every attribute that was stored, declared or not.
  for (size_t file = 0; file < size(); ++file) {
    if (!exports_[file]) continue;
    const Table table = open(file);
    for (const std::string& column : table.columns()) {
      const std::string name = name_key(column);
      if (is_reserved_name(name) || std::ranges::count(fields, name) > 0) continue;
      wanted_.attributes.emplace_back(name, Binding::Type::kText);
      for (std::vector<std::string>* names : {&fields, &wanted_.descriptive, &wanted_.optional}) names->push_back(name);
    }
  }
  std::vector<Survey> together(fields.size());
  for (size_t file = 0; file < size(); ++file) {
    Table table = open(file);
    RowReader& reader = readers_.emplace_back(wanted_, options_of(file));
    reader.bind(table);
    survey(table, reader.bindings());
    for (size_t i = 0; i < fields.size(); ++i) together[i].merge(reader.bindings()[i].survey);
  }
  check_columns();
  for (size_t file = 0; file < size(); ++file) {
    for (size_t i = 0; i < fields.size(); ++i)
      readers_[file].bindings()[i].infer(name(file), options_of(file), together[i]);
  }
}

bool FileSet::has(std::string_view field) const {
  return std::ranges::any_of(readers_, [&](const RowReader& reader) {
    return std::ranges::any_of(reader.bindings(),
                               [&](const Binding& binding) { return binding && binding.field == field; });
  });
}

// A column that was asked for by name may be missing from some files, but not from all.
void FileSet::check_columns() const {
  const auto require = [&](const std::string& column) {
    for (size_t file = 0; file < size(); ++file) {
      if (open(file).find(column)) return;
    }
    throw InputError(open(0).lacks(column));
  };
  const auto require_field = [&](const std::string& field) {
    if (has(field) || has_export()) return;
    for (const std::string& column : columns_of(field, options_)) require(column);
  };
  for (const auto& [field, columns] : options_.columns) require_field(field);
  for (const auto& [field, type] : wanted_.attributes) {
    const auto& spared = wanted_.charges ? wanted_.optional : wanted_.descriptive;
    if (std::ranges::count(spared, field) == 0) require_field(field);
  }
  for (const std::string& column : wanted_.kept) require(column);
}

void FileSet::read(BadRows& bad, Visitor check, Visitor take, size_t threads) {
  constexpr size_t kChunkRows = 4096;
  struct Placed {
    RowContent row;
    size_t file = 0;
    size_t line = 0;
  };
  std::vector<Placed> filling(kChunkRows);
  std::vector<Placed> full(kChunkRows);
  size_t count = 0;
  AsyncTask taking(threads);
  const auto hand_over = [&] {
    taking.wait();
    filling.swap(full);
    taking.start([&, rows = std::exchange(count, 0)] {
      for (Placed& placed : std::span(full).first(rows)) take(placed.row, placed.file, placed.line);
    });
  };
  read(bad, [&](RowContent& row, size_t file, size_t line) {
    check(row, file, line);
    Placed& placed = filling[count++];
    placed.row = row;
    placed.file = file;
    placed.line = line;
    if (count == kChunkRows) hand_over();
  });
  hand_over();
  taking.wait();
}

void FileSet::read(BadRows& bad, Visitor visit) {
  RowContent content;
  for (size_t file = 0; file < size(); ++file) {
    Table table = open(file);
    size_t rows = 0;
    size_t negative = 0;
    for (Row row; table.next(row); ++rows) {
      try {
        if (row.problem.empty()) {
          readers_[file].read(row, content);
          negative += static_cast<size_t>(content.has_charge && content.charge.amount.ticks < 0);
          visit(content, file, row.line);
        }
      } catch (const FieldError& error) {
        row.problem = readers_[file].describe(error, row);
      }
      if (!row.problem.empty()) bad.add(file, name(file), row.line, row.problem);
    }
    if (wanted_.charges && !options_of(file).spending_is_negative && is_mostly_negative(negative, rows)) {
      throw InputError(fmt::format(
          R"({}: most amounts are negative, and would be taken for refunds. Set input.spending to "negative" or "positive" in the configuration)",
          name(file)));
    }
  }
}

}  // namespace precedent
