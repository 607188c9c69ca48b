#include <map>
#include <string>
#include <string_view>

#include "engine/base/errors.hpp"
#include "engine/encode/template.hpp"
#include "tests/support/catch.hpp"

namespace precedent::test {
namespace {

std::string worded(std::string_view text, std::map<std::string, std::string> row) {
  const Template wording(text);
  return wording.render([&](size_t column) { return std::string_view(row[wording.columns()[column]]); });
}

}  // namespace

TEST_CASE("A template formats numbers, puts them in bands, and spells out codes") {
  CHECK(worded("Quality: {Overall Qual}/10.", {{"overall_qual", "7"}}) == "Quality: 7/10.");
  CHECK(worded("{x:.1f} m", {{"x", "3.14159"}}) == "3.1 m");
  const std::string_view bands = "{bmi|<18.5 low|<25 normal|<27 slightly elevated|high}";
  CHECK(worded(bands, {{"bmi", "18.4"}}) == "low");
  CHECK(worded(bands, {{"bmi", "25"}}) == "slightly elevated");
  CHECK(worded(bands, {{"bmi", "40"}}) == "high");
  CHECK(worded("{zone|RL=residential|C=commercial}", {{"zone", "rl"}}) == "residential");
  CHECK(worded("{zone|RL=residential}", {{"zone", "FV"}}) == "FV");
}

TEST_CASE("A clause whose value is missing is dropped") {
  CHECK(worded("Age: {age}. Pool: {pool} feet. Town: {town}.", {{"age", "42"}, {"town", "Ames"}}) ==
        "Age: 42. Town: Ames.");
  CHECK(worded("{a}, {b}, {c}", {{"a", "1"}, {"b", "2"}}) == "1, 2");
  CHECK(worded("Age: {age}. The end.", {}).empty());
}

TEST_CASE("Values and escaped names stay text") {
  CHECK(worded("{a}", {{"a", "{b}"}, {"b", "secret"}}) == "{b}");
  CHECK(worded("{" + Template::escaped("a:b|{c}") + "}", {{"a:b|{c}", "1"}}) == "1");
}

TEST_CASE("A bad template is refused") {
  for (const char* text : {"no columns", "{a", "a}", "{}", "{a:%d}", "{a|<2 x|<1 y}", "{a|other|<1 y}", "{a{b}}"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(Template(text), InputError);
  }
}

}  // namespace precedent::test
