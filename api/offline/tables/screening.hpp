#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/offline/tables/sheet.hpp"

namespace precedent {

// Which columns must never be inputs.

// The words of a column's name, in lower case: "TX_FRAUD", "Is Fraud?" and "isFraud" all end in "fraud".
std::vector<std::string> words_of(std::string_view name);
// Whether the name has one of these words, which are separated by spaces.
bool has_word(std::string_view name, std::string_view any_of);

bool is_row_id(const SheetColumn& column);
// A person's name, address, birthday or the like, by its name; or card numbers or e-mail addresses, by its values.
bool is_personal(const SheetColumn& column);

// Why `column` gives the target away, alone or with one of `others`. Empty if it does not.
std::string how_it_leaks(const SheetColumn& column, const SheetColumn& target, bool is_regression,
                         std::span<const SheetColumn* const> others);

}  // namespace precedent
