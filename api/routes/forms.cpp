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

Json brief_citation(const Citation& citation, const std::optional<Record>& record) {
  if (!record) return {{"erased", true}};
  const Charge& charge = record->charge;
  Json json = Json::object();
  json["id"] = charge.id;
  json["similarity"] = shortest(citation.similarity);
  json["time"] = to_iso(charge.time);
  json["amount"] = charge.amount.major();
  if (!charge.merchant.empty()) json["merchant"] = charge.merchant;
  if (!charge.merchant_name.empty()) json["merchant_name"] = charge.merchant_name;
  return json;
}

template <class Form>
Json answer_with(const Record& record, const Cited& cited, Form form) {
  const auto list = [&](const std::vector<Citation>& citations, const std::vector<std::optional<Record>>& records) {
    Json json = Json::array();
    for (size_t i = 0; i < citations.size(); ++i) json.push_back(form(citations[i], records[i]));
    return json;
  };
  const Answer& answer = record.answer;
  Json json = Json::object();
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

Json answer_json(const Record& record, const Cited& cited) { return answer_with(record, cited, brief_citation); }

Json summary_json(const Record& record) {
  return {{"charge", charge_json(record.charge)},
          {"score", record.answer.score},
          {"decision", name_of(record.answer.decision)},
          {"reasons", record.answer.reasons},
          {"label", label_name(record)}};
}

Json citation_json(const Citation& citation, const std::optional<Record>& record) {
  Json json = brief_citation(citation, record);
  if (record) json.update(summary_json(*record));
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
