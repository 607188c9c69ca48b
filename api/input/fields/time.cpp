#include "api/input/fields/time.hpp"

#include <cmath>

#include "api/input/fields/written_time.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

constexpr int64_t kEarliestMs = -25'567 * kDayMs;  // 1900.
constexpr int64_t kLatestMs = 84'006 * kDayMs;     // 2200.
constexpr double kMillisecondsFrom = 1e11;         // As seconds, the year 5138; as milliseconds, 1973.

int full_year(int year, size_t digits) {
  if (digits > 2) return year;
  return year + (year < 69 ? 2000 : 1900);
}

std::optional<int64_t> days_in_order(const WrittenTime& written, DateOrder order) {
  const auto& [first, second, third] = written.date;
  if (written.month_at == 0) return days_of(full_year(third, written.last_digits), first, second);
  if (written.first_digits == 4) return days_of(first, second, third);
  if (written.last_digits != 2 && written.last_digits != 4 && order != DateOrder::kYearFirst) return std::nullopt;
  if (order == DateOrder::kYearFirst) return days_of(full_year(first, written.first_digits), second, third);
  const int year = full_year(third, written.last_digits);
  return written.month_at == 1 || order == DateOrder::kDayFirst ? days_of(year, second, first)
                                                                : days_of(year, first, second);
}

// 20250304, 202503041530 or 20250304153000.
std::optional<WrittenTime> read_digits(std::string_view text) {
  if (!all_digits(text) || (text.size() != 8 && text.size() != 12 && text.size() != 14)) return std::nullopt;
  if (!text.starts_with("19") && !text.starts_with("20")) return std::nullopt;
  std::optional<WrittenTime> written =
      WrittenTime::read(std::string(text.substr(0, 8)) + "T" + std::string(text.substr(8)));
  return written && days_in_order(*written, DateOrder::kUnknown) ? written : std::nullopt;
}

Moment place(int64_t days, const WrittenTime& written, const TimeStyle& style) {
  const int64_t local_ms = days * kDayMs + written.clock_ms.value_or(0);
  Moment moment = written.offset_minutes
                      ? Moment{local_ms - *written.offset_minutes * kMinuteMs, *written.offset_minutes}
                      : style.zone.from_local(local_ms);
  if (written.is_utc && !style.utc_is_local) moment = style.zone.at(moment.unix_ms);
  moment.has_hour = written.clock_ms && !(style.dates_only && *written.clock_ms == 0);
  return moment;
}

Moment from_number(double number, const TimeStyle& style, const std::string& field) {
  constexpr int64_t kSpreadsheetEpochDays = -25'569;
  if (!(std::abs(number) < 1e15)) throw FieldError(field, "is not between the years 1900 and 2200");
  if (style.unit == TimeUnit::kSpreadsheetDays && std::abs(number) < 1e6) {
    const double days = std::floor(number);
    const WrittenTime written{.clock_ms = std::llround((number - days) * 86'400) * kSecondMs};
    return place(kSpreadsheetEpochDays + static_cast<int64_t>(days), written, style);
  }
  const bool large = std::abs(number) >= kMillisecondsFrom;
  if (style.unit != TimeUnit::kUnknown && style.unit != (large ? TimeUnit::kMilliseconds : TimeUnit::kSeconds)) {
    throw FieldError(field, "is not in the unit of the other times in its column");
  }
  return style.zone.at(std::llround(large ? number : number * kSecondMs));
}

Moment from_text(std::string_view text, const TimeStyle& style, const std::string& field) {
  std::optional<WrittenTime> written = style.unit == TimeUnit::kDigits ? read_digits(text) : std::nullopt;
  if (!written) {
    if (const std::optional<double> number = plain_number(text)) return from_number(*number, style, field);
    written = WrittenTime::read(text);
  }
  if (!written) throw FieldError(field, "is not a time. Write it as 2025-03-04T15:30:00Z, or as Unix time");
  const std::optional<int64_t> days = days_in_order(*written, style.order);
  if (style.order == DateOrder::kUnknown && days != days_in_order(*written, DateOrder::kDayFirst)) {
    throw FieldError(field, "is a date whose order of day and month is not known. Write it as 2025-03-04");
  }
  if (days) return place(*days, *written, style);
  const bool other_way =
      days_in_order(*written, DateOrder::kDayFirst) || days_in_order(*written, DateOrder::kMonthFirst);
  throw FieldError(field, other_way ? "has its day and month in the other order than the rest of its column"
                                    : "is not a date that exists");
}

}  // namespace

Moment read_time(std::string_view text, const TimeStyle& style, const std::string& field) {
  const Moment moment = from_text(trim(text), style, field);
  if (moment.unix_ms < kEarliestMs || moment.unix_ms >= kLatestMs) {
    throw FieldError(field, "is not between the years 1900 and 2200");
  }
  return moment;
}

TimeEvidence time_evidence(std::string_view text) {
  constexpr double kSpreadsheetFrom = 25'000;  // 1968 to 2064.
  constexpr double kSpreadsheetUntil = 60'000;
  text = trim(text);
  if (const std::optional<WrittenTime> digits = read_digits(text)) {
    return {.is_time = true, .unit = TimeUnit::kDigits, .has_clock = digits->clock_ms.value_or(0) != 0};
  }
  if (const std::optional<double> number = plain_number(text)) {
    if (*number >= kSpreadsheetFrom && *number < kSpreadsheetUntil) {
      return {.is_time = true, .unit = TimeUnit::kSpreadsheetDays, .has_clock = *number != std::floor(*number)};
    }
    const TimeUnit unit = std::abs(*number) >= kMillisecondsFrom ? TimeUnit::kMilliseconds : TimeUnit::kSeconds;
    return {.is_time = true, .unit = unit, .has_clock = true};
  }
  const std::optional<WrittenTime> written = WrittenTime::read(text);
  if (!written) return {};
  const std::optional<int64_t> day_first = days_in_order(*written, DateOrder::kDayFirst);
  const std::optional<int64_t> month_first = days_in_order(*written, DateOrder::kMonthFirst);
  TimeEvidence evidence{.is_time = day_first || month_first,
                        .ambiguous = day_first && month_first && day_first != month_first,
                        .needs_order = !written->month_at && written->first_digits != 4,
                        .has_clock = written->clock_ms.value_or(0) != 0 || written->offset_minutes};
  if (day_first.has_value() != month_first.has_value()) {
    evidence.order = day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }
  return evidence;
}

}  // namespace precedent
