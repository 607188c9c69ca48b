#pragma once

#include <optional>
#include <span>
#include <vector>

#include "api/offline/tables/sheet.hpp"

namespace precedent {

// How a column would best be encoded, judging by its name and its values in `rows`. Absent if those say nothing.
std::optional<ColumnSpec> propose_encoding(const SheetColumn& column, const RowSet& rows);

// Rounded to two significant digits.
double two_digits(double value);
// Round, rising numbers near these quantiles of ascending values. Values that repeat make them fewer.
std::vector<double> round_quantiles(std::span<const double> sorted, std::span<const double> shares);

}  // namespace precedent
