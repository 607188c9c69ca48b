#include "api/service/forms/queries.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include <nlohmann/json.hpp>

#include "api/input/fields/breach_json.hpp"
#include "api/service/forms/responses.hpp"
#include "engine/base/text.hpp"
#include "store/disk/alert_queue.hpp"
#include "store/disk/score_histograms.hpp"
#include "store/query/breaches.hpp"
#include "store/query/card_history.hpp"
#include "store/query/similar_charges.hpp"

namespace precedent {

namespace {

template <class T>
T unpacked(const Json& bytes) {
  return Reader(bytes.get_ref<const std::string&>()).fixed<T>();
}

// By its own id, or by the masked form of that.
std::optional<Record> named_charge(const RecordTable& records, const Json& query) {
  std::optional<Record> record = records.find(query.at("id").get<std::string>()).record;
  const std::string masked = query.at("masked");
  return record || masked.empty() ? record : records.find(masked).record;
}

Json citation_in(const RecordTable& records, const Citation& citation) {
  return citation_json(citation, records.readable_at({citation.time_ms, citation.sequence}));
}

Json query_charge(Database& database, const Json& query) {
  const RecordTable records(database);
  const std::optional<Record> record = named_charge(records, query);
  return record ? record_json(*record, Cited::by(*record, records)) : Json();
}

// Its similar frauds may be in any partition, so they are left as citations.
Json query_context(Database& database, const Json& query) {
  constexpr size_t kBefore = 100;
  constexpr size_t kAfter = 50;
  const RecordTable records(database);
  const std::optional<Record> record = named_charge(records, query);
  if (!record) return nullptr;
  Json context{{"precedents", Json::array()}, {"similar_frauds", Json::array()}, {"timeline", Json::array()}};
  for (const Citation& citation : record->answer.precedents)
    context["precedents"].push_back(citation_in(records, citation));
  for (const Citation& citation : record->answer.similar_frauds)
    context["similar_frauds"].push_back(Json::array({citation.sequence, citation.time_ms, citation.similarity}));
  for (const Record& other : records_around(database, *record, kBefore, kAfter))
    context["timeline"].push_back(summary_json(other));
  return context;
}

Json query_cited(Database& database, const Json& query) {
  const RecordTable records(database);
  Json cited = Json::array();
  for (const Json& citation : query.at("citations"))
    cited.push_back(citation_in(records, {citation.at(0), citation.at(1), citation.at(2)}));
  return cited;
}

Json query_vector(Database& database, const Json& query) {
  const std::optional<Record> record = named_charge(RecordTable(database), query);
  if (!record) return nullptr;
  return {{"card", packed(record->charge.card)},
          {"stamp", packed(RecordTable::stamp_of(*record))},
          {"vector", vector_of(database, record->charge.card, record->sequence)}};
}

Json query_similar(Database& database, const Json& query) {
  const RecordTable records(database);
  Json found = Json::array();
  for (const Citation& citation :
       find_similar_charges(database, unpacked<CardKey>(query.at("card")), unpacked<Stamp>(query.at("stamp")),
                            query.at("vector"), query.at("limit"))) {
    if (const std::optional<Record> other = records.readable_at({citation.time_ms, citation.sequence})) {
      found.push_back({{"order", Json::array({citation.similarity, citation.sequence})},
                       {"card", packed(other->charge.card)},
                       {"item", citation_json(citation, other)}});
    }
  }
  return found;
}

Json query_card(Database& database, const Json& query) {
  CardKeys card{unpacked<CardKey>(query.at("card"))};
  for (const Json& key : query.at("possible")) card.possible.push_back(unpacked<CardKey>(key));
  Json found;
  for (const Record& record : latest_of_card(database, card, query.at("limit"), query.at("before")))
    found.push_back({{"order", record.sequence}, {"item", summary_json(record)}});
  return found;
}

bool passes_filter(const Record& record, const Json& query) {
  const Charge& charge = record.charge;
  const auto has_merchant = [&](const std::string& text) {
    return folded(text).contains(query.at("merchant").get_ref<const std::string&>());
  };
  const double amount = charge.amount.major();
  return (!query.contains("decision") || query.at("decision").get<std::string>() == name_of(record.answer.decision)) &&
         amount >= query.value("least", amount) && amount <= query.value("most", amount) &&
         (has_merchant(charge.merchant) || has_merchant(charge.merchant_name));
}

Json query_alerts(Database& database, const Json& query) {
  const RecordTable records(database);
  const AlertQuery asked{query.at("by_time").get<bool>() ? AlertQuery::Order::kTime : AlertQuery::Order::kScore,
                         query.at("from"), query.at("until"), query.at("cursor"), query.at("limit")};
  Json found = Json::array();
  const AlertPage page = list_alerts(database, asked, [&](Stamp stamp, std::string_view cursor) {
    const std::optional<Record> record = records.readable_at(stamp);
    if (!record || !passes_filter(*record, query)) return false;
    found.push_back({{"order", cursor}, {"card", packed(record->charge.card)}, {"item", summary_json(*record)}});
    return true;
  });
  return {{"found", found}, {"cursor", page.cursor}};
}

Json query_scores(Database& database, const Json& query) {
  ScoreHistogram sum;
  Json days = Json::array();
  each_histogram(database, query.at("days"), [&](int64_t day, const ScoreHistogram& histogram) {
    if (day < query.value("first_day", day)) return;
    for (const auto member : {&ScoreHistogram::charges, &ScoreHistogram::frauds, &ScoreHistogram::genuine})
      std::ranges::transform(sum.*member, histogram.*member, (sum.*member).begin(), std::plus<>());
    days.push_back({{"day", day}, {"decisions", histogram.decisions}});
  });
  return {{"charges", sum.charges}, {"frauds", sum.frauds}, {"genuine", sum.genuine}, {"days", days}};
}

Json query_fraud_merchants(Database& database, const Json& /*query*/) { return find_fraud_merchants(database); }

// In place of its merchant and its exposed charges, each has their stamps.
Json query_breaches(Database& database, const Json& query) {
  const std::vector<FoundBreach> found = find_breaches(database, query.at("fraud_merchants"));
  Json breaches = breaches_json(found);
  for (size_t i = 0; i < found.size(); ++i) {
    Json& breach = breaches["breaches"][i];
    breach["merchant"] = packed(found[i].example);
    for (const Stamp stamp : found[i].exposed) breach["exposed"].push_back(packed(stamp));
  }
  return breaches;
}

Json query_names(Database& database, const Json& query) {
  const RecordTable records(database);
  Json names = Json::array();
  for (const Json& stamp : query.at("stamps")) {
    if (const std::optional<Record> record = records.readable_at(unpacked<Stamp>(stamp)))
      names.push_back(Json::array({stamp, record->charge.id, record->charge.merchant, record->charge.merchant_name}));
  }
  return names;
}

}  // namespace

Json answer_query(Database& database, const Json& query) {
  static const std::map<std::string, Json (*)(Database&, const Json&)> kQueries{
      {"charge", query_charge},     {"context", query_context}, {"cited", query_cited},
      {"vector", query_vector},     {"similar", query_similar}, {"card", query_card},
      {"alerts", query_alerts},     {"scores", query_scores},   {"fraud_merchants", query_fraud_merchants},
      {"breaches", query_breaches}, {"names", query_names}};
  try {
    const auto found = kQueries.find(query.at("name"));
    if (found == kQueries.end()) throw Problem(503, "a node that holds some of the cards is too old to answer this");
    return found->second(database, query);
  } catch (...) {
    return failed_query(Problem::from_current_exception());
  }
}

Json failed_query(const Problem& problem) { return {{"failed", problem.json()}}; }

std::optional<Response> failure_of(const Json& answer) {
  if (!answer.contains("failed")) return std::nullopt;
  const Json& problem = answer.at("failed");
  return Problem(problem.at("status"), problem.at("detail"), problem.value("field", "")).response();
}

std::string query_to_bytes(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Json query_from_bytes(std::string_view bytes) { return Json::from_cbor(bytes); }

}  // namespace precedent
