#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "api/input/fields/number.hpp"
#include "api/input/fields/time.hpp"

namespace precedent {

// Settles how one column writes its numbers or times, from all of its values and never from one alone.
class Survey {
 public:
  void see_number(std::string_view text, size_t line);
  void see_time(std::string_view text, size_t line);

  // Whether so many values agree that the rest of the file need not be read. One that disagrees is then a bad row.
  bool is_sure() const;

  // Counts the evidence of the same column in another file too.
  void merge(const Survey& other);

  // These take the configured convention, else this survey's, else that of `elsewhere`. They throw InputError, naming
  // the setting, if the values can be read two ways.
  DecimalMark mark(DecimalMark configured, const Survey& elsewhere, const std::string& file,
                   const std::string& column) const;
  TimeStyle time_style(TimeStyle configured, const Survey& elsewhere, const std::string& file,
                       const std::string& column) const;

 private:
  void doubt(std::string_view text, size_t line);
  [[noreturn]] void refuse(const std::string& file, const std::string& column, std::string_view question) const;

  std::array<size_t, 3> marks_{};   // Votes, by DecimalMark.
  std::array<size_t, 4> orders_{};  // By DateOrder.
  std::array<size_t, 5> units_{};   // By TimeUnit.
  size_t times_ = 0;
  size_t one_way_times_ = 0;
  bool has_clock_ = false;
  std::string doubtful_;  // The first value that can be read two ways.
  size_t doubtful_line_ = 0;
};

}  // namespace precedent
