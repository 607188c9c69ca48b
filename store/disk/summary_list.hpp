#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/charge/charge.hpp"

namespace precedent {

// What an answer says of a charge that it cites.
struct ChargeSummary {
  std::string id;
  Amount amount;
};

// The summaries of one card's remembered charges, by position. They are kept with its entries, because reading three
// old records from the disk would cost more than scoring the charge.
class SummaryList {
 public:
  void reserve(size_t count, size_t usual_bytes) {
    ends_.reserve(count);
    text_.reserve(count * std::min<size_t>(usual_bytes + 1, 64));
  }
  // `position` must be above all others.
  void add(uint64_t position, std::string_view bytes);
  // Empty if there is none. `slot`, the entry's, is a hint that saves a search unless entries were removed.
  std::string_view at(uint64_t position, size_t slot) const;
  size_t bytes() const { return text_.capacity() + ends_.capacity() * sizeof(End); }

  static std::string encode(const ChargeSummary& summary);
  static std::string encode(const Charge& charge) { return encode(ChargeSummary{charge.id, charge.amount}); }
  static ChargeSummary decode(std::string_view bytes);

 private:
  using End = std::pair<uint64_t, size_t>;

  std::string text_;
  std::vector<End> ends_;
};

}  // namespace precedent
