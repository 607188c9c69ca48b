#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/charge/charge.hpp"

// Numbers as people write them: 1,945.00, 1.945,00, 1 945, $-99.00, (99.00), 99.00-, 12 EUR, 1e-3.
namespace precedent {

enum class DecimalMark : uint8_t { kUnknown, kPoint, kComma };

struct WrittenNumber {
  std::string plain;        // As programs write it.
  std::string_view symbol;  // The currency sign or code beside it, if any.
};

// With the mark unknown, only a number that reads the same either way is accepted.
std::optional<WrittenNumber> read_number(std::string_view text, DecimalMark mark);

// What one value shows of its column's mark.
struct MarkEvidence {
  DecimalMark mark = DecimalMark::kUnknown;
  bool ambiguous = false;  // Like 1,234: a number either way, and not the same one.
};
MarkEvidence mark_evidence(std::string_view text);

// Exact, from a plain number in units of 10^-minor_digits. Throws FieldError.
Amount to_amount(std::string_view plain, const std::string& field, int minor_digits = 0);

// Scores, similarities and amounts are all whole ten-thousandths, which are written several times quicker than floats.
int64_t ten_thousandths(double figure);
// With all four decimals.
void append_ten_thousandths(std::string& out, int64_t count);

}  // namespace precedent
