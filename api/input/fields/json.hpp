#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace precedent {

using Json = nlohmann::ordered_json;

inline constexpr int kMaxJsonDepth = 16;
inline constexpr size_t kMaxJsonKeys = 1024;  // In one object.

// Throws InputError with the place and the cause, and never with the text, which may hold a card.
Json parse_json(std::string_view text, size_t max_keys = kMaxJsonKeys);

// On one line. Bytes that are not UTF-8 are replaced.
std::string to_text(const Json& json);

// A string, number or boolean as text, a list of those joined by "|", and null as nothing. Throws FieldError for
// others.
std::string json_text(const Json& value, const std::string& field);

// The double with the fewest digits that is this float, so that 0.1F is not written as 0.10000000149.
double shortest(float value);

}  // namespace precedent
