#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "engine/charge/attributes.hpp"
#include "engine/charge/charge.hpp"
#include "engine/charge/column.hpp"

namespace precedent {

// Recent charges of a history, grouped by card and by each value of each column. It is replaced a block at a time.
class ChargePool {
 public:
  using Group = std::vector<uint32_t>;  // Places in the pool.

  struct Values {
    AttributeSpec spec;
    Column column;
    std::vector<Group> groups{};  // In order of appearance, which no hashing key changes. Empty for a number.
    bool is_the_cards = false;    // A card keeps one value, as it does its account or its product.
  };

  ChargePool(std::span<const AttributeSpec> columns, size_t block);

  void add(const Charge& charge);

  bool is_ready() const { return cards_.size() > 1; }
  const Charge& operator[](uint32_t place) const { return charges_[place]; }
  const Group& all() const { return all_; }
  const std::vector<Group>& cards() const { return cards_; }
  const std::vector<Values>& columns() const { return columns_; }

 private:
  void group();

  size_t block_;
  std::vector<Charge> charges_;
  std::vector<Charge> next_;
  Group all_;
  std::vector<Group> cards_;
  std::vector<Values> columns_;
};

// Sets a text field or an attribute. Empty text removes it.
void set_text(Charge& charge, const std::string& name, std::string_view text);

}  // namespace precedent
