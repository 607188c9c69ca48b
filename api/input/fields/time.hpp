#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/input/fields/clock.hpp"

// Times as people write them. docs/input.md lists the forms.
namespace precedent {

enum class DateOrder : uint8_t { kUnknown, kDayFirst, kMonthFirst, kYearFirst };

// What a time that is only a number counts.
enum class TimeUnit : uint8_t { kUnknown, kSeconds, kMilliseconds, kDigits, kSpreadsheetDays };

struct TimeStyle {
  DateOrder order = DateOrder::kUnknown;  // Unknown accepts only dates that read one way.
  TimeUnit unit = TimeUnit::kUnknown;     // Unknown takes Unix seconds or milliseconds by size.
  bool dates_only = false;                // A spreadsheet has written 00:00 after every date.
  Zone zone{};
  bool utc_is_local = false;  // An export writes Z for an offset of zero.
};

// Throws FieldError.
Moment read_time(std::string_view text, const TimeStyle& style, const std::string& field);

// What one value shows of its column's style.
struct TimeEvidence {
  bool is_time = false;
  DateOrder order = DateOrder::kUnknown;
  bool ambiguous = false;    // Like 03/04/2025.
  bool needs_order = false;  // Written in that form, as 03/03/2025 is too.
  TimeUnit unit = TimeUnit::kUnknown;
  bool has_clock = false;  // A time of day other than a plain 00:00.
};
TimeEvidence time_evidence(std::string_view text);

}  // namespace precedent
