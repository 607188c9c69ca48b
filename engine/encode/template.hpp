#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/function_ref.hpp"

namespace precedent {

// Puts a row into words. docs/text.md has the syntax:
//
//   Quality: {Overall Qual}/10. Area: {Area:.0f}. BMI: {bmi|<18.5 low|<25 normal|high}. Zone: {zone|RL=residential}.
//
// A clause ends at ". ", "; " or ", ", and is dropped if one of its values is missing.
class Template {
 public:
  // Throws InputError.
  explicit Template(std::string_view text);

  // The name keys of its columns, each once.
  const std::vector<std::string>& columns() const { return columns_; }
  // `value` gives the text of one of those, by its place among them. Empty is missing.
  std::string render(FunctionRef<std::string_view(size_t)> value) const;

  // Text that a template will take as it is.
  static std::string escaped(std::string_view text);

 private:
  struct Slot {
    std::string before{};
    size_t column = 0;
    std::optional<int> decimals{};
    std::vector<std::pair<double, std::string>> bands{};  // Each for the values below its bound.
    std::vector<std::pair<std::string, std::string>> codes{};
    std::optional<std::string> otherwise{};

    std::string put(std::string_view value) const;
  };
  struct Clause {
    std::vector<Slot> slots;
    std::string after;
  };

  Slot read_slot(std::string_view inside);

  std::vector<std::string> columns_;
  std::vector<Clause> clauses_;
};

}  // namespace precedent
