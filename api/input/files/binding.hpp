#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/input/files/survey.hpp"
#include "api/input/files/table.hpp"

namespace precedent {

// Where one field is in one file, and how it is written there.
struct Binding {
  enum class Type : uint8_t { kText, kNumber, kTime };

  std::string field;
  Type type = Type::kText;
  std::vector<size_t> columns{};  // Empty if the file lacks the field.
  std::string glue{};             // What goes before each column after the first.
  std::string title{};            // The columns' names, for errors.
  Survey survey{};
  DecimalMark mark = DecimalMark::kPoint;
  TimeStyle style{};

  explicit operator bool() const { return !columns.empty(); }

  // Finds the field's columns: those that `options` maps to it, or else the one of its own name.
  void bind(const Table& table, const InputOptions& options);

  // Trimmed. `spare` holds the text of a field that is spread over several columns.
  std::string_view text(const Row& row, std::string& spare) const;

  void see(const Row& row);
  void infer(const std::string& file, const InputOptions& options, const Survey& elsewhere);
};

// The columns that a field is read from.
std::vector<std::string> columns_of(const std::string& field, const InputOptions& options);

}  // namespace precedent
