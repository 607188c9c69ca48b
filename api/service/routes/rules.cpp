#include <nlohmann/json.hpp>

#include "api/input/fields/values.hpp"
#include "api/service/forms/requests.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

namespace {

Json version_json(const RuleVersion& version) {
  return {{"version", version.number},
          {"time", version.number == 0 ? Json() : Json(to_iso(version.time_ms))},
          {"by", version.by},
          {"note", version.note}};
}

uint64_t version_number(const std::string& text) {
  constexpr size_t kMostDigits = 18;
  if (!all_digits(text) || text.size() > kMostDigits) throw FieldError("version", "must be a whole number");
  return std::stoull(text);
}

}  // namespace

void get_rules(Call& call) {
  const std::optional<std::string> asked = call.parameter("version");
  const uint64_t present = call.service.rule_version().number;
  const auto read = [number = asked ? version_number(*asked) : present, present,
                     filling = call.service.stores().figures().counters_off](Database& database) {
    const std::optional<RuleVersion> version = find_rule_version(database, number);
    if (!version) throw Problem(404, "version: the rules have had no such version", "version");
    Json json = version_json(*version);
    json["text"] = version->text;
    if (number == present) json["counters_filling"] = filling;
    return json_response(json);
  };
  call.service.read(read, call.reply);
}

void get_rule_versions(Call& call) {
  const auto read = [limit = call.count("limit", 100, 1000)](Database& database) {
    Json versions = Json::array();
    for (const RuleVersion& version : list_rule_versions(database, limit)) versions.push_back(version_json(version));
    return json_response({{"versions", versions}});
  };
  call.service.read(read, call.reply);
}

void post_rules(Call& call) {
  const Json body = call.body();
  const Fields fields(body, {"text", "note"});
  if (!fields.required("text").is_string()) throw FieldError("text", "must be text, in TOML");
  call.service.replace_rules(fields.text("text"), call.caller, read_note(fields.text("note"), "note"), call.reply);
}

void post_rollback(Call& call) {
  const Json body = call.body();
  const Fields fields(body, {"version", "note"});
  call.service.roll_back_rules(version_number(fields.identifier("version")), call.caller,
                               read_note(fields.text("note"), "note"), call.reply);
}

}  // namespace precedent
