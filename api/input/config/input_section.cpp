#include "api/input/config/input_section.hpp"

#include <array>

#include "api/input/config/section.hpp"
#include "api/input/fields/names.hpp"
#include "engine/base/text.hpp"

namespace precedent {

InputOptions read_input(Section section) {
  InputOptions input;
  constexpr std::array<std::string_view, 4> kSeparators{",", ";", "\t", "|"};
  constexpr std::array<std::string_view, 2> kMarks{".", ","};
  constexpr std::array<std::string_view, 3> kOrders{"day-first", "month-first", "year-first"};
  constexpr std::array<std::string_view, 4> kUnits{"seconds", "milliseconds", "digits", "spreadsheet"};
  section.read("encoding", input.encoding);
  if (const auto chosen = section.choice("separator", kSeparators)) input.separator = kSeparators.at(*chosen).front();
  // In each of these enumerations the choices follow kUnsettled.
  if (const auto chosen = section.choice("decimal_mark", kMarks))
    input.decimal_mark = static_cast<DecimalMark>(*chosen + 1);
  if (const auto chosen = section.choice("date_order", kOrders)) input.time.order = static_cast<DateOrder>(*chosen + 1);
  if (const auto chosen = section.choice("time_unit", kUnits)) input.time.unit = static_cast<TimeUnit>(*chosen + 1);
  constexpr std::array<std::string_view, 2> kSigns{"positive", "negative"};
  if (const auto chosen = section.choice("spending", kSigns)) input.spending_is_negative = *chosen == 1;
  size_t minor_digits = 0;
  section.read("minor_digits", minor_digits, 0, 4);
  input.minor_digits = static_cast<int>(minor_digits);
  std::string zone_name = "UTC";
  section.read("timezone", zone_name);
  const std::optional<Zone> zone = Zone::named(zone_name);
  if (!zone) section.fail("timezone", R"(must be an IANA zone, such as "Europe/London")");
  input.time.zone = *zone;
  int64_t delay_ms = 0;
  section.read_duration("label_delay", delay_ms, 0);
  if (section.has("label_delay")) input.label_delay_ms = delay_ms;
  Section columns = section.section("columns");
  for (const std::string& field : columns.keys()) {
    std::vector<std::string>& names = input.columns[name_key(field)];
    columns.read(field, names);
    const bool required = name_key(field) == "card" || name_key(field) == "time" || name_key(field) == "amount";
    if (names.empty() && required) columns.fail(field, "must name a column");
  }
  section.finish();
  return input;
}

}  // namespace precedent
