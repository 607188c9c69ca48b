#include "api/routes/forms.hpp"

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>
#include "api/fields/clock.hpp"
#include "api/routes/answer_text.hpp"

namespace precedent {
namespace {

std::string_view label_name(const Record& record) {
  return FollowUp::kNames.at(static_cast<size_t>(record.standing().label));
}

Json follow_up_json(const FollowUp& follow_up) {
  Json json{{follow_up.is_label() ? "label" : "outcome", follow_up.name()}, {"time", to_iso(follow_up.arrived_ms)}};
  if (follow_up.amount) json["amount"] = follow_up.amount->major();
  if (!follow_up.by.empty()) json["by"] = follow_up.by;
  if (!follow_up.note.empty()) json["note"] = follow_up.note;
  return json;
}

}  // namespace

Json charge_json(const Charge& charge) {
  Json json{{"id", charge.id}, {"time", to_iso(charge.time)}, {"amount", charge.amount.major()}};
  for (const auto& [name, member] : kTextFields) {
    if (!(charge.*member).empty()) json[std::string(name)] = charge.*member;
  }
  if (charge.place) {
    json["lat"] = charge.place->lat / Place::kPerDegree;
    json["lon"] = charge.place->lon / Place::kPerDegree;
  }
  if (charge.online) json["online"] = *charge.online;
  for (const auto& [name, value] : charge.attributes) json["attributes"][name] = value;
  return json;
}

Json summary_json(const Record& record) {
  return {{"charge", charge_json(record.charge)},
          {"score", record.answer.score},
          {"decision", name_of(record.answer.decision)},
          {"reasons", record.answer.reasons},
          {"label", label_name(record)}};
}

Json citation_json(const Citation& citation, const std::optional<Record>& record) {
  std::string brief;
  append_citation(brief, citation,
                  record ? std::optional(Brief{record->charge.id, record->charge.amount}) : std::nullopt);
  Json json = Json::parse(brief);
  if (record) json.update(summary_json(*record));
  return json;
}

Json record_json(const Record& record, const Cited& cited) {
  std::string answer;
  append_answer(answer, record, cited);
  Json json = Json::parse(answer);
  json["charge"] = charge_json(record.charge);
  json["received"] = to_iso(record.arrived_ms);
  json["label"] = label_name(record);
  json["signals"] = Json::object();
  for (size_t i = 0; i < kSignalCount; ++i) {
    const auto signal = static_cast<Signal>(i);
    if (record.answer.signals.has(signal))
      json["signals"][std::string(info(signal).name)] = shortest(record.answer.signals[signal]);
  }
  if (const std::optional<ShadowAnswer>& shadow = record.answer.shadow) {
    json["shadow"] = {{"model", shadow->model}, {"score", shadow->score}, {"decision", name_of(shadow->decision)}};
  }
  json["labels"] = Json::array();
  json["outcomes"] = Json::array();
  for (const FollowUp& follow_up : record.follow_ups)
    json[follow_up.is_label() ? "labels" : "outcomes"].push_back(follow_up_json(follow_up));
  return json;
}

}  // namespace precedent
