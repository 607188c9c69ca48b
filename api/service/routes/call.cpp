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

void Call::submit(Work work, std::function<Response(Work&)> finish) {
  work.done = [finish = std::move(finish), reply = reply](Work& finished) {
    reply(finished.stored ? finish(finished) : unavailable().response());
  };
  service.submit(std::move(work));
}

}  // namespace precedent
