#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>
#include <rapidcheck.h>

#include "api/input/fields/json.hpp"
#include "api/input/fields/names.hpp"
#include "api/input/fields/number.hpp"
#include "api/input/fields/time.hpp"
#include "api/input/files/csv.hpp"
#include "api/input/files/sorter.hpp"
#include "engine/base/errors.hpp"
#include "tests/support/catch.hpp"

namespace precedent::test {

TEST_CASE("Numbers are read as people write them") {
  const auto plain = [](std::string_view text, DecimalMark mark) {
    return read_number(text, mark).value_or(WrittenNumber{"refused", ""}).plain;
  };
  for (const auto& [text, expected] : std::map<std::string, std::string>{{"1,945.00", "1945.00"},
                                                                         {"$134.09", "134.09"},
                                                                         {"$-99.00", "-99.00"},
                                                                         {"(99.00)", "-99.00"},
                                                                         {"99.00-", "-99.00"},
                                                                         {"1 945.5 EUR", "1945.5"},
                                                                         {"12,34,567.8", "1234567.8"},
                                                                         {".5", "0.5"},
                                                                         {"1,94.00", "refused"},
                                                                         {"--1", "refused"},
                                                                         {"12abc", "refused"},
                                                                         {"NaN", "refused"}}) {
    CHECK(plain(text, DecimalMark::kPoint) == expected);
  }
  CHECK(plain("1.945,00", DecimalMark::kComma) == "1945.00");
  CHECK(plain("1,234", DecimalMark::kUnknown) == "refused");
}

TEST_CASE("Amounts are exact up to their limit") {
  CHECK(to_amount("0.1", "amount").ticks == 1000);
  CHECK(to_amount("1999", "amount", 2).text() == "19.99");
  CHECK(to_amount("999999999999.9999", "amount").text() == "999999999999.9999");
  CHECK_THROWS_AS(to_amount("1e13", "amount"), FieldError);
}

TEST_CASE("Times are read as people write them") {
  const auto iso = [](std::string_view text, DateOrder order = DateOrder::kUnknown) {
    return to_iso(read_time(text, {.order = order}, "time"));
  };
  for (const char* text : {"2025-03-04T15:30:00Z", "2025-03-04 15:30", "4 March 2025 3:30 pm", "Mar 4, 2025 15:30:00",
                           "1741102200", "1741102200000", "20250304T153000Z"}) {
    CHECK(iso(text) == "2025-03-04T15:30:00Z");
  }
  CHECK(iso("03/04/2025", DateOrder::kDayFirst) == "2025-04-03");
  CHECK(iso("03/04/2025 12:05 AM", DateOrder::kMonthFirst) == "2025-03-04T00:05:00Z");
  CHECK(read_time("2025-03-04T15:30:00-05:00", {}, "time").local_hour() == 15.5);
  for (const char* text : {"03/04/2025", "2025-02-30", "2025-03-04 25:00", "2025-03-04 10:00 CST", "soon", "1e300"})
    CHECK_THROWS_AS(iso(text), FieldError);
}

TEST_CASE("A configured zone has daylight saving") {
  const TimeStyle london{.zone = Zone::named("Europe/London").value_or(Zone())};
  CHECK(to_iso(read_time("2025-01-15 12:00", london, "time").unix_ms) == "2025-01-15T12:00:00Z");
  CHECK(to_iso(read_time("2025-07-15 12:00", london, "time").unix_ms) == "2025-07-15T11:00:00Z");
  CHECK(to_iso(read_time("2061-07-15 12:00", london, "time").unix_ms) == "2061-07-15T11:00:00Z");
  CHECK(to_iso(read_time("2025-10-26 01:30", london, "time")) == "2025-10-26T01:30:00+01:00");
  CHECK(to_iso(read_time("2025-03-30 01:30", london, "time").unix_ms) == "2025-03-30T01:30:00Z");
}

TEST_CASE("Z gives the instant, and the configured zone the hour") {
  const TimeStyle tokyo{.zone = Zone::named("Asia/Tokyo").value_or(Zone())};
  for (const char* text : {"2025-07-15T03:00:00Z", "2025-07-15 03:00 UTC", "2025-07-15T03:00-00:00", "1752548400"})
    CHECK(to_iso(read_time(text, tokyo, "time")) == "2025-07-15T12:00:00+09:00");
  CHECK(read_time("2025-07-15T03:00+00:00", tokyo, "time").local_hour() == 3);
}

TEST_CASE("A fraction is of the part that it follows") {
  const auto clock = [](std::string_view text) {
    return to_iso(read_time("2025-03-04" + std::string(text), {}, "time")).substr(11);
  };
  for (const char* text : {"T15:30.50", "T15:30,5", "T1530.5", " 15.30.30", "T15.30.30"})
    CHECK(clock(text) == "15:30:30Z");
  CHECK(clock("T15.25") == "15:15:00Z");
  CHECK(clock(" 15.25") == "15:25:00Z");
  CHECK(clock("T15:30:00.1239") == "15:30:00.123Z");
  CHECK_THROWS_AS(clock(" 15:30.50"), FieldError);
}

TEST_CASE("Any text survives CSV, and none starts a formula") {
  CHECK(rc::check([] {
    const auto letter = rc::gen::elementOf(std::string("a1,;\"'\n\r\t=+-@"));
    for (const std::string& text :
         *rc::gen::container<std::vector<std::string>>(rc::gen::resize(8, rc::gen::container<std::string>(letter)))) {
      std::string line;
      append_csv_text(line, text);
      line += ",end\n";
      CsvSplitter splitter(',');
      std::vector<std::string_view> cells;
      splitter.split(line, true, cells);
      RC_ASSERT(cells.size() == 2U);
      RC_ASSERT(std::string(without_formula_guard(cells[0])) == text);
      RC_ASSERT(cells[0].find_first_of("=+@\t\r") != 0U);
    }
  }));
}

TEST_CASE("Text for a terminal has no controls and no card numbers") {
  CHECK(printable("a\x1b[2Jb") == "a [2Jb");
  CHECK(printable("pan 4111 1111 1111 1111") == "pan *******************");
}

TEST_CASE("JSON past the limit of depth is refused") {
  CHECK_NOTHROW(parse_json(std::string(kMaxJsonDepth, '[') + std::string(kMaxJsonDepth, ']')));
  CHECK_THROWS_WITH(parse_json(std::string(100'000, '[')), contains("nested"));
}

TEST_CASE("The sorter sorts more than fits in its memory") {
  CHECK(rc::check([] {
    auto keys = *rc::gen::scale(20, rc::gen::container<std::vector<int64_t>>(rc::gen::inRange<int64_t>(-500, 500)));
    Sorter sorter(4096);
    for (uint64_t i = 0; i < keys.size(); ++i) sorter.add({keys[i], i}, std::to_string(keys[i]));
    sorter.finish();
    std::vector<int64_t> found;
    for (Sorter::Cursor cursor(sorter); cursor.valid(); cursor.next())
      found.push_back(std::stoll(std::string(cursor.value())));
    std::ranges::sort(keys);
    RC_ASSERT(found == keys);
  }));
}

}  // namespace precedent::test
