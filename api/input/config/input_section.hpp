#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/input/fields/number.hpp"
#include "api/input/fields/time.hpp"

namespace precedent {

class Section;

// How files are read. Whatever is not given here is inferred from each file.
struct InputOptions {
  std::string encoding = "utf-8";
  std::optional<char> separator;
  std::map<std::string, std::vector<std::string>> columns;  // From a field to the columns that make it up.
  DecimalMark decimal_mark = DecimalMark::kUnknown;
  int minor_digits = 0;
  std::optional<bool> spending_is_negative;
  TimeStyle time;
  std::optional<int64_t> label_delay_ms;
};

InputOptions read_input(Section section);

}  // namespace precedent
