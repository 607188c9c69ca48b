#include "api/input/fields/clock.hpp"

#include <array>
#include <chrono>
#include <cmath>

#include <cctz/civil_time.h>
#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

using std::chrono::milliseconds;

constexpr cctz::civil_day kEpoch(1970, 1, 1);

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
  // The library would also take a path, or the machine's own zone.
  if (name.starts_with('/') || name.find_first_of(".:") != std::string::npos || name == "localtime")
    return std::nullopt;
  return cctz::load_time_zone(name, &zone.zone_.emplace()) ? std::optional(zone) : std::nullopt;
}

Moment Zone::at(int64_t unix_ms) const {
  if (!zone_) return {unix_ms};
  const cctz::time_point<cctz::seconds> instant(cctz::seconds(floor_div(unix_ms, kSecondMs)));
  return {unix_ms, static_cast<int16_t>(zone_->lookup(instant).offset / 60)};
}

Moment Zone::from_local(int64_t local_ms) const {
  if (!zone_) return {local_ms};
  const int64_t local = floor_div(local_ms, kSecondMs);
  const int64_t instant = zone_->lookup(cctz::civil_second(kEpoch) + local).pre.time_since_epoch().count();
  const auto offset = static_cast<int16_t>((local - instant) / 60);
  return {local_ms - offset * kMinuteMs, offset};
}

std::optional<int64_t> days_of(int year, int month, int day) {
  if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const cctz::civil_day when(year, month, day);
  return when.day() == day ? std::optional<int64_t>(when - kEpoch) : std::nullopt;
}

void append_iso(std::string& out, Moment moment) {
  const auto pair = [&](std::string_view before, int64_t number) {
    for (const char letter : before) out += letter;
    out += static_cast<char>('0' + number / 10 % 10);
    out += static_cast<char>('0' + number % 10);
  };
  const cctz::civil_day day = kEpoch + floor_div(moment.local_ms(), kDayMs);
  pair("", day.year() / 100);
  pair("", day.year());
  pair("-", day.month());
  pair("-", day.day());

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

int64_t read_expiry(Moment moment, Zone zone) {
  // Digits that were meant as a date, or as a number of days, are read as Unix time.
  constexpr int64_t kYear1980Ms = 3652 * kDayMs;
  if (moment.unix_ms < kYear1980Ms) throw FieldError("expires", "is before 1980. Write a date as 2030-12-31");
  return moment.has_hour ? moment.unix_ms : zone.from_local(moment.local_ms() + kDayMs).unix_ms;
}

}  // namespace precedent
