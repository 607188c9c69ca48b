#include "api/fields/clock.hpp"

#include <date/tz.h>
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cmath>

#include <fmt/format.h>
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

using std::chrono::milliseconds;

int16_t minutes_of(std::chrono::seconds offset) { return static_cast<int16_t>(offset.count() / 60); }

}  // namespace

int64_t now_ms() {
  return std::chrono::duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void refuse_future(int64_t time_ms, int64_t now, const std::string& field) {
  if (time_ms > now + kDayMs) throw FieldError(field, "is more than a day ahead of the clock");
}

std::optional<Zone> Zone::named(const std::string& name) {
  Zone zone;
  if (name == "UTC") return zone;
  try {
    zone.zone_ = date::locate_zone(name);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return zone;
}

Moment Zone::at(int64_t unix_ms) const {
  if (zone_ == nullptr) return {unix_ms};
  return {unix_ms, minutes_of(zone_->get_info(date::sys_time<milliseconds>(milliseconds(unix_ms))).offset)};
}

Moment Zone::from_local(int64_t local_ms) const {
  if (zone_ == nullptr) return {local_ms};
  const int16_t offset =
      minutes_of(zone_->get_info(date::local_time<milliseconds>(milliseconds(local_ms))).first.offset);
  return {local_ms - offset * kMinuteMs, offset};
}

std::optional<int64_t> days_of(int year, int month, int day) {
  if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const date::year_month_day when = date::year(year) / month / day;
  return when.ok() ? std::optional<int64_t>(date::sys_days(when).time_since_epoch().count()) : std::nullopt;
}

void append_iso(std::string& out, Moment moment) {
  const auto pair = [&](std::string_view before, int64_t number) {
    for (const char letter : before) out += letter;
    out += static_cast<char>('0' + number / 10 % 10);
    out += static_cast<char>('0' + number % 10);
  };
  const date::year_month_day day{date::sys_days(date::days(floor_div(moment.local_ms(), kDayMs)))};
  pair("", static_cast<int>(day.year()) / 100);
  pair("", static_cast<int>(day.year()));
  pair("-", static_cast<unsigned>(day.month()));
  pair("-", static_cast<unsigned>(day.day()));
  if (!moment.has_hour) return;
  const int64_t in_day = floor_mod(moment.local_ms(), kDayMs);
  pair("T", in_day / kHourMs);
  pair(":", in_day / kMinuteMs % 60);
  pair(":", in_day / kSecondMs % 60);
  if (in_day % kSecondMs != 0) out += fmt::format(".{:03}", in_day % kSecondMs);
  if (moment.offset_minutes == 0) return out.push_back('Z');
  pair(moment.offset_minutes < 0 ? "-" : "+", std::abs(moment.offset_minutes) / 60);
  pair(":", std::abs(moment.offset_minutes) % 60);
}

std::string to_iso(Moment moment) {
  std::string text;
  append_iso(text, moment);
  return text;
}

std::optional<int64_t> read_duration_ms(std::string_view text) {
  constexpr double kLongestMs = 36'500.0 * kDayMs;
  constexpr std::array<std::pair<std::string_view, int64_t>, 6> kUnits{
      {{"ms", 1}, {"s", kSecondMs}, {"m", kMinuteMs}, {"h", kHourMs}, {"d", kDayMs}, {"w", 7 * kDayMs}}};
  if (text == "0") return 0;
  for (const auto& [suffix, unit_ms] : kUnits) {
    if (!text.ends_with(suffix)) continue;
    const double span_ms =
        plain_number(text.substr(0, text.size() - suffix.size())).value_or(-1) * static_cast<double>(unit_ms);
    return span_ms >= 0 && span_ms <= kLongestMs ? std::optional<int64_t>(std::llround(span_ms)) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace precedent
