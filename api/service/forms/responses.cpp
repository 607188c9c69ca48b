#include "api/service/forms/responses.hpp"

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"
#include "api/input/fields/number.hpp"

namespace precedent {
namespace {

std::string_view label_name(const Record& record) {
  return FollowUp::kNames.at(static_cast<size_t>(record.standing().label));
}

double rounded(double value) { return static_cast<double>(ten_thousandths(value)) / 10'000; }

// Members are added one by one, because a list of them is built twice.
Json object_for(size_t members) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(members);
  return json;
}

Json cited_json(const Citation& citation, const std::optional<ChargeSummary>& summary) {
  if (!summary) return {{"erased", true}};
  Json json = object_for(4);
  json.emplace("id", summary->id);
  json.emplace("similarity", rounded(citation.similarity));
  json.emplace("time", to_iso(Moment{citation.time_ms}));
  json.emplace("amount", summary->amount.major());
  return json;
}

Json all_cited_json(const std::vector<Citation>& citations,
                    const std::vector<std::optional<ChargeSummary>>& summaries) {
  Json::array_t list;
  list.reserve(citations.size());
  for (size_t i = 0; i < citations.size(); ++i) list.push_back(cited_json(citations[i], summaries[i]));
  return list;
}

}  // namespace

Json answer_json(const Record& record, const Cited& cited) {
  const Answer& answer = record.answer;
  Json json = object_for(10);
  json.emplace("id", record.charge.id);
  json.emplace("score", rounded(answer.score));
  json.emplace("decision", name_of(answer.decision));
  json.emplace("similarity", answer.baseline == Baseline::kNone ? Json() : Json(rounded(answer.similarity)));
  json.emplace("baseline", name_of(answer.baseline));
  json.emplace("reasons", answer.reasons);
  json.emplace("precedents", all_cited_json(answer.precedents, cited.precedents));
  json.emplace("similar_frauds", all_cited_json(answer.similar_frauds, cited.similar_frauds));
  json.emplace("model", answer.model);
  if (!answer.rule.empty()) json.emplace("rule", answer.rule);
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
  Json json = cited_json(
      citation, record ? std::optional(ChargeSummary{record->charge.id, record->charge.amount}) : std::nullopt);

  if (record) json.update(summary_json(*record));
  return json;
}

Json follow_up_json(const FollowUp& follow_up) {
  Json json{{follow_up.is_label() ? "label" : "outcome", follow_up.name()}, {"time", to_iso(follow_up.arrived_ms)}};
  if (follow_up.amount) json["amount"] = follow_up.amount->major();
  if (!follow_up.id.empty()) json["outcome_id"] = follow_up.id;
  if (!follow_up.by.empty()) json["by"] = follow_up.by;
  if (!follow_up.note.empty()) json["note"] = follow_up.note;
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
  for (const auto& [name, value] : record.answer.counters) json["counters"][name] = value;
  if (!record.answer.matched.empty()) json["rules_matched"] = record.answer.matched;
  const Standing standing = record.standing();
  const double amount = standing.declined || standing.reversed
                            ? 0
                            : standing.amount.value_or(Amount{std::abs(record.charge.amount.ticks)}).major();
  json["standing"] = {{"declined", standing.declined},
                      {"reversed", standing.reversed},
                      {"amount", record.charge.amount.ticks < 0 && amount > 0 ? -amount : amount}};
  json["labels"] = Json::array();
  json["outcomes"] = Json::array();
  for (const FollowUp& follow_up : record.follow_ups)
    json[follow_up.is_label() ? "labels" : "outcomes"].push_back(follow_up_json(follow_up));
  return json;
}

}  // namespace precedent
