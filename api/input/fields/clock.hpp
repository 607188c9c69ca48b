#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cctz/time_zone.h>

#include "engine/charge/charge.hpp"

namespace precedent {

int64_t now_ms();

// Throws FieldError for a time more than a day ahead of `now`: one bad clock must not age every card's memory.
void refuse_future(int64_t time_ms, int64_t now, const std::string& field);

// An IANA time zone. Cheap to copy, and safe to share between threads.
class Zone {
 public:
  Zone() = default;  // UTC.

  static std::optional<Zone> named(const std::string& name);

  std::string name() const { return zone_ ? zone_->name() : "UTC"; }
  Moment at(int64_t unix_ms) const;

  // An hour that daylight saving repeats is taken as the first; one that it skips, as if the clocks had not changed.
  Moment from_local(int64_t local_ms) const;

 private:
  std::optional<cctz::time_zone> zone_;
};

// The time itself or, for a bare date, the end of its day. Throws FieldError if it cannot be meant as an expiry.
int64_t read_expiry(Moment moment, Zone zone);

// Days since 1970, if there is such a date.
std::optional<int64_t> days_of(int year, int month, int day);

// ISO 8601, with the moment's own offset. A bare date stays bare.
void append_iso(std::string& out, Moment moment);
std::string to_iso(Moment moment);
inline std::string to_iso(int64_t unix_ms) { return to_iso(Moment{unix_ms}); }
inline std::string to_iso_date(int64_t unix_ms) { return to_iso(Moment{unix_ms, 0, false}); }

// "7d", "36h", "90m", "30s", "250ms", "2w", or "0".
std::optional<int64_t> read_duration_ms(std::string_view text);

}  // namespace precedent
