#include "api/http/log.hpp"

#include <array>
#include <cstdio>
#include <string>

#include <nlohmann/json.hpp>
#include "api/fields/clock.hpp"

namespace precedent {

void log_event(Level level, std::string_view event, const Json& fields) {
  constexpr std::array<std::string_view, 3> kLevels{"info", "warning", "error"};
  Json line{{"time", to_iso(now_ms())}, {"level", kLevels.at(static_cast<size_t>(level))}, {"event", event}};
  line.update(fields);
  const std::string text = to_text(line) + "\n";
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

}  // namespace precedent
