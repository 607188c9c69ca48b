#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "engine/charge/record.hpp"

namespace precedent {

// Which rows of a history make up one authorisation. A row is read long before its increments are, so it takes a pass
// of its own to know that a later one was fraud.
class Increments {
 public:
  // Notes the authorisation that a charge names, if any. Charges may come in any order.
  void note(const Charge& charge);
  bool empty() const { return parts_.empty(); }
  // Then every record is given once, in order of time.
  void join(const Record& record);
  // Sets `has_increments`, `is_increment` and `is_part_of_fraud`.
  void mark(Record& record) const;

 private:
  struct Authorisation {
    Charge first;
    bool is_fraud = false;
  };
  struct Part {
    bool is_named = false;
    bool is_increment = false;
    Authorisation* of = nullptr;
  };

  std::unordered_map<std::string, Part> parts_;  // By id.
  std::deque<Authorisation> authorisations_;
};

}  // namespace precedent
