#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/input/fields/json.hpp"
#include "api/service/http/message.hpp"
#include "store/disk/database.hpp"
#include "store/format/bytes.hpp"

namespace precedent {

// What one partition's store can be asked about its own charges, by this node or another. A query is an object with a
// "name". Its answer is null if the store has nothing to tell, and has a "failed" member if it could not be read.

Json answer_query(Database& database, const Json& query);

Json failed_query(const Problem& problem);
// The reply to a request whose query has failed, if it has.
std::optional<Response> failure_of(const Json& answer);

// For queries and answers alike. Text need not be UTF-8, so keys and cursors go as they are.
std::string query_to_bytes(const Json& json);
Json query_from_bytes(std::string_view bytes);

// A card's key, a stamp or the like, as such text.
template <class T>
std::string packed(const T& value) {
  std::string bytes;
  Writer(bytes).fixed(value);
  return bytes;
}

}  // namespace precedent
