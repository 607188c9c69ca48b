#include "api/input/fields/written_time.hpp"

#include <algorithm>
#include <string>

#include "engine/base/text.hpp"
#include "engine/base/units.hpp"

namespace precedent {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

template <size_t Count>
std::optional<int> abbreviates(std::string_view word, const std::array<std::string_view, Count>& names) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  return word.size() >= 3 && found != names.end() ? std::optional(static_cast<int>(found - names.begin()) + 1)
                                                  : std::nullopt;
}

int value_of(std::string_view digits) {
  int value = 0;
  for (const char digit : digits.substr(0, 8)) value = value * 10 + (digit - '0');
  return value;
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::optional<WrittenTime> read() {
    if (!read_date()) return std::nullopt;
    skip(" ,_");
    const bool marked = take("Tt");
    if (rest_.starts_with("at ")) rest_.remove_prefix(3);
    if (!rest_.empty() && (!read_clock(marked) || !read_zone())) return std::nullopt;
    return rest_.empty() ? std::optional(time_) : std::nullopt;
  }

 private:
  bool take(std::string_view any_of) {
    const bool found = !rest_.empty() && std::ranges::find(any_of, rest_.front()) != any_of.end();
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void skip(std::string_view any_of) {
    // Clocks are often followed by a space that does not break.
    for (bool more = true; more;) {
      more = take(any_of);
      for (const std::string_view space : {"\u202f", "\u00a0"}) {
        if (rest_.empty() || rest_.front() != space.front() || !rest_.starts_with(space)) continue;
        rest_.remove_prefix(space.size());
        more = true;
      }
    }
  }

  template <class Belongs>
  std::string_view take_while(Belongs belongs) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view digits() {
    return take_while([](char c) { return c >= '0' && c <= '9'; });
  }
  std::string word() {
    return folded(take_while([](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }));
  }

  bool read_date() {
    for (size_t part = 0; part < 3;) {
      const std::string_view number = digits();
      if (part == 0 && number.size() == 8) {
        time_.date = {value_of(number.substr(0, 4)), value_of(number.substr(4, 2)), value_of(number.substr(6))};
        time_.first_digits = 4;
        return true;
      }
      if (!number.empty()) {
        if (number.size() > 4 || rest_.starts_with(':')) return false;
        if (part == 0) time_.first_digits = number.size();
        time_.last_digits = number.size();
        time_.date[part++] = value_of(number);
      } else if (const std::string name = word(); abbreviates(name, kMonths) && part < 2 && !time_.month_at) {
        time_.month_at = part;
        time_.date[part++] = abbreviates(name, kMonths).value_or(0);
      } else if (!abbreviates(name, kWeekdays) && name != "st" && name != "nd" && name != "rd" && name != "th") {
        return false;
      }
      if (part < 3) skip(" /-.,");
    }
    return true;
  }

  bool read_clock(bool marked) {
    std::string_view hours = digits();
    std::string_view minutes;
    std::string_view seconds;
    // A point divides the parts only as in 15.30.50, which ISO 8601 does not allow. Otherwise it starts a fraction.
    const bool dotted =
        rest_.starts_with('.') && (!marked || rest_.substr(std::min<size_t>(3, rest_.size())).starts_with('.'));
    const std::string_view divider = dotted ? "." : ":";
    if (marked && (hours.size() == 4 || hours.size() == 6)) {
      minutes = hours.substr(2, 2);
      seconds = hours.substr(4);
      hours = hours.substr(0, 2);
    } else if (take(divider)) {
      minutes = digits();
      if (minutes.size() != 2 || (take(divider) && (seconds = digits()).size() != 2)) return false;
    }
    // Without the T, 15:30.50 could as well be seconds.
    int64_t milliseconds = 0;
    const bool has_fraction = (marked || !seconds.empty()) && take(".,");
    if (has_fraction) {
      const int64_t unit_ms = !seconds.empty() ? kSecondMs : !minutes.empty() ? kMinuteMs : kHourMs;
      milliseconds = value_of(std::string(digits()) + "00000000") * unit_ms / 100'000'000;
    }
    int hour = value_of(hours);

    skip(" ");
    const bool afternoon = take("Pp");
    if (afternoon || take("Aa")) {
      take(".");
      if (!take("Mm") || hour < 1 || hour > 12) return false;
      take(".");
      hour = hour % 12 + (afternoon ? 12 : 0);
    } else if (minutes.empty() && !has_fraction) {
      return false;
    }
    time_.clock_ms = hour * kHourMs + value_of(minutes) * kMinuteMs + value_of(seconds) * kSecondMs + milliseconds;
    return !hours.empty() && hours.size() <= 2 && value_of(minutes) < 60 && value_of(seconds) <= 60 &&
           *time_.clock_ms <= kDayMs;
  }

  // Names such as CST or IST mean different offsets in different countries, and are refused.
  bool read_zone() {
    skip(" ");
    if (rest_.empty()) return true;
    if (const std::string name = word(); !name.empty() && name != "z" && name != "utc" && name != "gmt") return false;
    time_.offset_minutes = 0;
    time_.is_utc = true;
    const bool west = take("-");
    if (!west && !take("+")) return true;
    const std::string_view number = digits();
    const std::string_view hours = number.substr(0, 2);
    const std::string_view minutes = take(":") ? digits() : number.substr(hours.size());
    const int offset = value_of(hours) * 60 + value_of(minutes);
    time_.offset_minutes = static_cast<int16_t>(west ? -offset : offset);
    time_.is_utc = west && offset == 0;
    return !hours.empty() && number.size() <= 4 && (minutes.empty() || minutes.size() == 2) && value_of(hours) < 24 &&
           value_of(minutes) < 60;
  }

  std::string_view rest_;
  WrittenTime time_;
};

}  // namespace

std::optional<WrittenTime> WrittenTime::read(std::string_view text) { return Scanner(text).read(); }

}  // namespace precedent
