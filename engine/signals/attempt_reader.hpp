#pragma once

#include <cstdint>
#include <vector>

#include "engine/charge/column.hpp"
#include "engine/recall/key_memory.hpp"
#include "engine/signals/signal_list.hpp"

namespace precedent {

// Reads a list's columns from charges. Immutable.
class AttemptReader {
 public:
  explicit AttemptReader(const SignalList& list);

  // The `key_id` of the charge's value of a column. Zero if it has none.
  uint64_t key_of(const Charge& charge, size_t column) const;
  uint64_t key_of(uint64_t tag, size_t column) const { return key_id(columns_[column].tag, tag); }

  // A number that is not one is missing. `rate` is that of the charge's currency.
  void read(const Charge& charge, double rate, Attempt& attempt) const;

 private:
  struct Source {
    Column column;
    uint64_t tag;
    bool is_number;
    bool may_have_placeholders;

    std::string_view text(const Charge& charge, std::string& spare) const;
  };

  std::vector<Source> columns_;
};

}  // namespace precedent
