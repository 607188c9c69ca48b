#include "api/service/routes/call.hpp"

#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/time.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

Json Call::body() const { return parse_json(request.body); }

void Call::mark_authenticated() {
  reply = [inner = std::move(reply)](Response response) {
    response.authenticated = true;
    inner(std::move(response));
  };
}

std::optional<std::string> Call::parameter(const std::string& name) const {
  const auto found = target.query.find(name);
  return found == target.query.end() ? std::nullopt : std::optional(found->second);
}

bool Call::flag(const std::string& name) const {
  if (const std::optional<bool> value = plain_boolean(parameter(name).value_or("false"))) return *value;
  throw FieldError(name, "must be true or false");
}

std::optional<double> Call::number(const std::string& name) const {
  const std::optional<std::string> text = parameter(name);
  if (text && !plain_number(*text)) throw FieldError(name, "is not a number");
  return text ? plain_number(*text) : std::nullopt;
}

size_t Call::count(const std::string& name, size_t otherwise, size_t most) const {
  const double value = number(name).value_or(static_cast<double>(otherwise));
  if (value < 1 || value > static_cast<double>(most) || value != std::floor(value))
    throw FieldError(name, fmt::format("must be a whole number from 1 to {}", most));
  return static_cast<size_t>(value);
}

std::optional<int64_t> Call::time_ms(const std::string& name) const {
  const std::optional<std::string> text = parameter(name);
  return text ? std::optional(read_time(*text, {.zone = service.config().input.time.zone}, name).unix_ms)
              : std::nullopt;
}

void Call::submit(Command command, std::function<Response(Work&)> finish) {
  service.submit(std::move(command), [finish = std::move(finish), reply = reply](Work& finished) {
    reply(finished.stored ? finish(finished) : not_stored(finished).response());
  });
}

std::string Call::cursor() const {
  if (const std::optional<std::string> bytes = from_hex(parameter("cursor").value_or(""))) return *bytes;
  throw FieldError("cursor", "is not one that a page gave");
}

void Call::each_item(const Json& items, const std::string& name, FunctionRef<void(const Json&)> visit) const {
  const size_t most = service.config().server.max_batch;
  if (!items.is_array()) throw FieldError(name, "must be a list");
  if (items.size() > most)
    throw Problem(413, fmt::format("{}: a batch holds at most {}", name, with_commas(most)), name);
  for (size_t i = 0; i < items.size(); ++i) {
    if (!items[i].is_object()) throw FieldError(fmt::format("{}[{}]", name, i), "must be an object");
    try {
      visit(items[i]);
    } catch (const FieldError& error) {
      throw FieldError(fmt::format("{}[{}].{}", name, i, error.field()), error.cause());
    }
  }
}

Response page_of(const char* name, const Json& items, std::string_view cursor) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(cursor.data()), cursor.size());
  return json_response({{name, items}, {"cursor", cursor.empty() ? Json() : Json(to_hex(bytes))}});
}

}  // namespace precedent
