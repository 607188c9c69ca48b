#include "api/routes/forms.hpp"

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>
#include "api/fields/clock.hpp"

namespace precedent {
namespace {

std::string_view label_name(const Record& record) {
  return FollowUp::kNames.at(static_cast<size_t>(record.standing().label));
}

// An object with room for its members, which would otherwise be copied, deeply, each time that it grew.
Json roomy_object(size_t members) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(members);
  return json;
}

Json brief_citation(const Citation& citation, const std::optional<Brief>& brief) {
  if (!brief) return {{"erased", true}};
  Json json = roomy_object(4);
  json["id"] = brief->id;
  json["similarity"] = shortest(citation.similarity);
  json["time"] = to_iso(citation.time_ms);
  json["amount"] = brief->amount.major();
  return json;
}

Json list(const std::vector<Citation>& citations, const std::vector<std::optional<Brief>>& briefs) {
  Json json = Json::array();
  for (size_t i = 0; i < citations.size(); ++i) json.push_back(brief_citation(citations[i], briefs[i]));
  return json;
}

Json follow_up_json(const FollowUp& follow_up) {
  Json json{{follow_up.is_label() ? "label" : "outcome", follow_up.name()}, {"time", to_iso(follow_up.arrived_ms)}};
  if (follow_up.amount) json["amount"] = follow_up.amount->major();
  if (!follow_up.by.empty()) json["by"] = follow_up.by;
  if (!follow_up.note.empty()) json["note"] = follow_up.note;
  return json;
}

}  // namespace

Json answer_json(const Record& record, const Cited& cited) {
  const Answer& answer = record.answer;
  Json json = roomy_object(10);
  json["id"] = record.charge.id;
  json["score"] = answer.score;
  json["decision"] = name_of(answer.decision);
  json["similarity"] = answer.baseline == Baseline::kNone ? Json() : Json(shortest(answer.similarity));
  json["baseline"] = name_of(answer.baseline);
  json["reasons"] = answer.reasons;
  json["precedents"] = list(answer.precedents, cited.precedents);
  json["similar_frauds"] = list(answer.similar_frauds, cited.similar_frauds);
  json["model"] = answer.model;
  if (!answer.rule.empty()) json["rule"] = answer.rule;
  return json;
}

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
  if (!record) return brief_citation(citation, std::nullopt);
  Json json = brief_citation(citation, Brief{record->charge.id, record->charge.amount});
  json.update(summary_json(*record));
  return json;
}

Json record_json(const Record& record, const Cited& cited) {
  Json json = answer_json(record, cited);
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
