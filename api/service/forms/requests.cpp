#include "api/service/forms/requests.hpp"

#include <algorithm>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/names.hpp"
#include "api/input/fields/number.hpp"
#include "api/input/fields/time.hpp"
#include "api/input/fields/values.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/column.hpp"

namespace precedent {
namespace {

// A bare date could mean any time of that day, so it is taken as the last.
void read_own_time(const Fields& fields, Zone zone, FollowUp& follow_up) {
  const std::optional<Moment> time = fields.moment("time", zone);
  if (!time) return;
  refuse_future(time->unix_ms, now_ms(), "time");
  follow_up.arrived_ms = time->unix_ms + (time->has_hour ? 0 : kDayMs - 1);
  follow_up.has_own_time = true;
}

std::optional<double> read_degrees(const Fields& fields, const std::string& name) {
  if (const Json* value = fields.find(name); value != nullptr && value->is_number()) return value->get<double>();
  const std::string text = fields.text(name);
  if (text.empty()) return std::nullopt;
  if (const std::optional<double> degrees = plain_number(text)) return degrees;
  throw FieldError(name, "is not a number");
}

void read_attributes(const Json& attributes, Charge& charge) {
  if (!attributes.is_object()) throw FieldError("attributes", "must be an object");
  if (attributes.size() > kMaxAttributes)
    throw FieldError("attributes", fmt::format("has more than {} keys", kMaxAttributes));
  for (const auto& [key, value] : attributes.items()) {
    const std::string name = name_key(key);
    if (name.empty() || name.size() > kMaxFieldBytes)
      throw FieldError("attributes", fmt::format("each name must have 1 to {} bytes", kMaxFieldBytes));
    if (is_reserved_name(name)) {
      throw FieldError("attributes." + name, "is the name of a field, and cannot be an attribute");
    }
    set_attribute(charge, name, json_text(value, name));
  }
}

}  // namespace

Fields::Fields(const Json& object, std::span<const std::string_view> known) : object_(object) {
  if (!object.is_object()) throw InputError("a JSON object is needed here");
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
    if (std::ranges::find(known, key) != known.end()) continue;
    // The key is named only if it could not be a card.
    const bool is_word = std::ranges::none_of(key, [](char c) { return c >= '0' && c <= '9'; });
    throw FieldError(is_word ? key : "a key",
                     fmt::format("is not a field here. There are: {}", fmt::join(known, ", ")));
  }
}

const Json* Fields::find(std::string_view name) const {
  for (const auto& [key, value] : object_.get_ref<const Json::object_t&>()) {
    if (key == name) return value.is_null() ? nullptr : &value;
  }
  return nullptr;
}

const Json& Fields::required(const std::string& name) const {
  if (const Json* value = find(name)) return *value;
  throw FieldError(name, "is required");
}

std::string Fields::identifier(const std::string& name) const {
  const Json& value = required(name);
  // A number with a fraction or of more than 64 bits has lost digits, and could be another card's.
  if (!value.is_string() && !value.is_number_integer()) throw FieldError(name, "must be text");
  std::string text(required_text(json_text(value, name), name));
  refuse_rounded(text, name);
  return text;
}

std::string Fields::text(const std::string& name) const {
  const Json* value = find(name);
  if (value != nullptr && value->is_structured()) throw FieldError(name, "must be a single value");
  return value == nullptr ? "" : json_text(*value, name);
}

Amount Fields::amount(const std::string& name) const {
  const Json& value = required(name);
  return to_amount(value.is_number_float() ? fmt::format("{}", value.get<double>()) : text(name), name);
}

std::optional<Moment> Fields::moment(const std::string& name, Zone zone) const {
  return find(name) == nullptr ? std::nullopt
                               : std::optional(read_time(required_text(text(name), name), {.zone = zone}, name));
}

std::pair<Charge, std::string> read_charge(const Json& object, Zone zone) {
  constexpr auto kKeys = [] {
    std::array<std::string_view, kFieldNames.size() + 1> keys{};
    *std::ranges::copy(kFieldNames, keys.begin()).out = "attributes";
    return keys;
  }();
  const Fields fields(object, kKeys);

  Charge charge;
  charge.id = fields.identifier("id");
  std::string card = fields.identifier("card");
  fields.required("time");
  charge.time = read_time(required_text(fields.text("time"), "time"), {.zone = zone}, "time");
  charge.amount = fields.amount("amount");
  for (size_t i = 0; i < kTextFields.size(); ++i)
    set_text_field(charge, i, fields.text(std::string(kTextFields[i].first)));
  charge.place = to_place(read_degrees(fields, "lat"), read_degrees(fields, "lon"));
  if (const std::string online = fields.text("online"); !online.empty()) {
    charge.online = read_channel(online);
    if (!charge.online) throw FieldError("online", "must be true or false");
  }
  if (const Json* attributes = fields.find("attributes")) read_attributes(*attributes, charge);
  return {std::move(charge), std::move(card)};
}

std::pair<std::string, FollowUp> read_label_request(const Json& object, Zone zone) {
  const Fields fields(object, {"id", "label", "note", "time"});
  std::string id = fields.identifier("id");
  fields.required("label");
  const std::optional<FollowUp::Kind> kind = read_label(fields.text("label"));
  if (!kind) throw FieldError("label", "must be fraud, genuine, or unknown to withdraw a label");
  FollowUp label{.kind = *kind, .note = read_note(fields.text("note"), "note")};
  read_own_time(fields, zone, label);
  return {std::move(id), std::move(label)};
}

std::pair<std::string, FollowUp> read_outcome_request(const Json& object, Zone zone) {
  const Fields fields(object, {"id", "outcome", "amount", "outcome_id", "time"});
  std::string id = fields.identifier("id");
  const std::optional<FollowUp::Kind> kind = read_outcome(fields.text("outcome"));
  if (!kind) throw FieldError("outcome", fmt::format("must be {}", kOutcomeChoices));
  FollowUp outcome{*kind};
  if (fields.find("amount") != nullptr || *kind == FollowUp::Kind::kAdjusted) {
    if (!outcome.may_have_amount())
      throw FieldError("amount", "belongs only to the outcomes cleared, reversed and adjusted");
    outcome.amount = fields.amount("amount");
  }
  if (fields.find("outcome_id") != nullptr) outcome.id = fields.identifier("outcome_id");
  read_own_time(fields, zone, outcome);
  return {std::move(id), std::move(outcome)};
}

}  // namespace precedent
