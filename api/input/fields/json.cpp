#include "api/input/fields/json.hpp"

#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

// Refuses deep or wide input before the parser spends time on it. Text that is not JSON is left to the parser.
void check_shape(std::string_view text, size_t max_keys) {
  std::array<size_t, kMaxJsonDepth + 1> keys{};
  size_t depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quoted) {
      quoted = letter != '"';
      i += static_cast<size_t>(letter == '\\');
    } else if (letter == '{' || letter == '[') {
      if (++depth > kMaxJsonDepth) throw InputError(fmt::format("the JSON is nested more than {} deep", kMaxJsonDepth));
      keys[depth] = 0;
    } else if (letter == ':' && ++keys[depth] > max_keys) {
      throw InputError(fmt::format("a JSON object has more than {} keys", with_commas(max_keys)));
    } else {
      quoted = letter == '"';
      depth -= static_cast<size_t>(depth > 0 && (letter == '}' || letter == ']'));
    }
  }
}

}  // namespace

Json parse_json(std::string_view text, size_t max_keys) {
  check_shape(text, max_keys);
  // The parser would take a NUL for the end, and ignore what follows.
  if (const size_t at = text.find('\0'); at != std::string_view::npos) {
    throw InputError(fmt::format("not valid JSON in UTF-8, at byte {}", at + 1));
  }
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw InputError(fmt::format("not valid JSON in UTF-8, at byte {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw InputError("the JSON holds a number too large to read");
  }
}

std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string json_text(const Json& value, const std::string& field) {
  if (value.is_number_unsigned()) return std::to_string(value.get<uint64_t>());
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null()) return "";
  if (value.is_object()) throw FieldError(field, "must be text, a number, true or false");
  if (!value.is_array()) return value.dump();
  std::string joined;
  for (const Json& member : value) {
    if (member.is_structured()) throw FieldError(field, "must be a list of plain values");
    joined.append(joined.empty() ? "" : "|").append(json_text(member, field));
  }
  return joined;
}

double shortest(float value) { return plain_number(fmt::format("{}", value)).value_or(value); }

}  // namespace precedent
