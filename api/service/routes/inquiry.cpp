#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <boost/endian/conversion.hpp>
#include <nlohmann/json.hpp>

#include "api/service/forms/queries.hpp"
#include "api/service/forms/requests.hpp"
#include "api/service/routes/partition_queries.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

namespace {

// `then` gets the answer of the partition that has the charge in the path.
void ask_about_charge(Call& call, const char* name, std::function<void(const PartitionQueries&, Json&)> then) {
  const PartitionQueries partitions(call);
  partitions.find({{"name", name}, {"id", call.id()}, {"masked", call.service.masked_id(call.id())}},
                  [partitions, then = std::move(then)](Json& answer) {
                    if (answer.is_null()) throw Problem(404, "id: no stored charge has it", "id");
                    then(partitions, answer);
                  });
}

void keep_highest(std::vector<Json>& found, size_t count) {
  std::ranges::sort(found, [](const Json& one, const Json& other) { return one.at("order") > other.at("order"); });
  found.resize(std::min(found.size(), count));
}

// Numbers the cards of one response, so that charges can be grouped without anything that names a card.
Json grouped(std::vector<Json>& found) {
  std::map<std::string, size_t> numbers;
  Json items = Json::array();
  for (Json& one : found)
    items.emplace_back(std::move(one.at("item")))["group"] =
        numbers.try_emplace(one.at("card"), numbers.size()).first->second;
  return items;
}

Json alert_query(const Call& call) {
  const std::string order = call.parameter("order").value_or("score");
  if (order != "score" && order != "time") throw FieldError("order", "must be score or time");
  Json query{{"name", "alerts"},
             {"by_time", order == "time"},
             {"from", call.time_ms("from").value_or(kDistantPastMs)},
             {"until", call.time_ms("until").value_or(kDistantFutureMs)},
             {"cursor", call.cursor()},
             {"limit", call.count("limit", 50, 500)},
             {"merchant", folded(call.parameter("merchant").value_or(""))}};
  if (const std::optional<double> least = call.number("min_amount")) query["least"] = *least;
  if (const std::optional<double> most = call.number("max_amount")) query["most"] = *most;
  if (const std::optional<std::string> decision = call.parameter("decision")) {
    if (decision != "review" && decision != "decline" && decision != "challenge")
      throw FieldError("decision", "must be review, challenge or decline");
    query["decision"] = *decision;
  }
  return query;
}

void add_counts(Json& sums, const Json& counts) {
  for (size_t i = 0; i < counts.size(); ++i)
    sums[i] = (i < sums.size() ? sums[i].get<int64_t>() : 0) + counts[i].get<int64_t>();
}

Json day_json(int64_t day, const Json& decisions) {
  Json row{{"day", to_iso_date(day * kDayMs)}};
  for (size_t i = 0; i < kDecisionNames.size(); ++i) {
    if (static_cast<Decision>(i) != Decision::kChallenge || decisions.at(i) > 0)
      row[std::string(kDecisionNames[i])] = decisions.at(i);
  }
  return row;
}

void sum_scores(const PartitionQueries& partitions, const Json& query) {
  partitions.ask_all(query, [partitions, query](const std::vector<Json>& answers) {
    Json sums = Json::object();
    std::map<int64_t, Json, std::greater<>> days;
    for (const Json& answer : answers) {
      for (const char* name : {"charges", "frauds", "genuine"}) add_counts(sums[name], answer.at(name));
      for (const Json& day : answer.at("days")) add_counts(days[day.at("day").get<int64_t>()], day.at("decisions"));
    }
    // A partition that had no charge on one of the latest days went further back than the others.
    if (const auto limit = query.at("days").get<ptrdiff_t>(); std::ssize(days) > limit) {
      Json bounded = query;
      bounded["first_day"] = std::next(days.begin(), limit - 1)->first;
      return sum_scores(partitions, bounded);
    }
    sums["days"] = Json::array();
    for (const auto& [day, decisions] : days) sums["days"].push_back(day_json(day, decisions));
    partitions.reply(json_response(sums));
  });
}

void name_breaches(const PartitionQueries& partitions, Json breaches) {
  Json stamps = Json::array();
  for (const Json& breach : breaches.at("breaches")) {
    stamps.push_back(breach.at("merchant"));
    stamps.insert(stamps.end(), breach.at("exposed").begin(), breach.at("exposed").end());
  }
  partitions.ask_all({{"name", "names"}, {"stamps", stamps}},
                     [partitions, breaches = std::move(breaches)](const std::vector<Json>& answers) mutable {
                       std::map<std::string, const Json*> names;
                       for (const Json& answer : answers) {
                         for (const Json& named : answer) names.emplace(named.at(0), &named);
                       }
                       for (Json& breach : breaches.at("breaches")) {
                         const auto example = names.find(breach.at("merchant"));
                         breach["merchant"] = example == names.end() ? Json("") : example->second->at(2);
                         breach["merchant_name"] = example == names.end() ? Json("") : example->second->at(3);
                         for (const Json& stamp : std::exchange(breach.at("exposed"), Json::array())) {
                           if (const auto charge = names.find(stamp); charge != names.end())
                             breach["exposed"].push_back(charge->second->at(1));
                         }
                       }
                       partitions.reply(json_response(breaches));
                     });
}

}  // namespace

void get_charge(Call& call) {
  ask_about_charge(call, "charge", [](const PartitionQueries& partitions, const Json& charge) {
    partitions.reply(json_response(charge));
  });
}

void get_context(Call& call) {
  ask_about_charge(call, "context", [](const PartitionQueries& partitions, Json& context) {
    if (context.at("similar_frauds").empty()) return partitions.reply(json_response(context));
    partitions.ask_all({{"name", "cited"}, {"citations", context.at("similar_frauds")}},
                       [partitions, context](const std::vector<Json>& answers) mutable {
                         Json& frauds = context.at("similar_frauds") = answers.front();
                         for (const Json& cited : answers) {
                           for (size_t i = 0; i < cited.size(); ++i) {
                             if (!cited[i].contains("erased")) frauds[i] = cited[i];
                           }
                         }
                         partitions.reply(json_response(context));
                       });
  });
}

void get_similar(Call& call) {
  ask_about_charge(call, "vector",
                   [limit = call.count("limit", 20, 200)](const PartitionQueries& partitions, Json& query) {
                     query.update({{"name", "similar"}, {"limit", limit}});
                     partitions.ask_all(query, [partitions, limit](const std::vector<Json>& answers) {
                       std::vector<Json> found;
                       for (const Json& answer : answers) found.insert(found.end(), answer.begin(), answer.end());
                       keep_highest(found, limit);
                       partitions.reply(json_response({{"charges", grouped(found)}}));
                     });
                   });
}

void post_card_charges(Call& call) {
  const Json body = call.body();
  const std::string cursor = call.cursor();
  if (!cursor.empty() && cursor.size() != sizeof(uint64_t)) throw FieldError("cursor", "is not one that a page gave");
  const CardKeys card = call.service.keys_of(Fields(body, {"card"}).identifier("card"), "card");
  const size_t limit = call.count("limit", 50, 500);
  Json query{{"name", "card"},
             {"card", packed(card.standard)},
             {"possible", Json::array()},
             {"limit", limit + 1},
             {"before", cursor.empty() ? UINT64_MAX : boost::endian::big_to_native(Reader(cursor).fixed<uint64_t>())}};
  for (const CardKey& key : card.possible) query["possible"].push_back(packed(key));
  const PartitionQueries partitions(call);
  partitions.find(query, [partitions, limit](const Json& latest) {
    Json charges = Json::array();
    for (size_t i = 0; i < std::min(limit, latest.size()); ++i) charges.push_back(latest[i].at("item"));
    const std::string next = latest.size() > limit
                                 ? packed(boost::endian::native_to_big(latest[limit - 1].at("order").get<uint64_t>()))
                                 : "";
    partitions.reply(page_of("charges", charges, next));
  });
}

void get_alerts(Call& call) {
  const Json query = alert_query(call);
  const PartitionQueries partitions(call);
  partitions.ask_all(query, [partitions, limit = query.at("limit").get<size_t>()](const std::vector<Json>& pages) {
    // The page ends where the first of the partitions stopped looking.
    std::string cursor;
    for (const Json& page : pages) cursor = std::max(cursor, page.at("cursor").get<std::string>());
    std::vector<Json> found;
    for (const Json& page : pages) {
      for (const Json& alert : page.at("found")) {
        if (alert.at("order").get_ref<const std::string&>() >= cursor) found.push_back(alert);
      }
    }
    const bool has_more = found.size() > limit;
    keep_highest(found, limit);
    if (has_more) cursor = found.back().at("order");
    partitions.reply(page_of("alerts", grouped(found), cursor));
  });
}

void get_scores(Call& call) {
  sum_scores(PartitionQueries(call), {{"name", "scores"}, {"days", call.count("days", 30, 400)}});
}

// Any partition has the merchants' memories. Only a victim's own knows where its fraud fell.
void get_breaches(Call& call) {
  const PartitionQueries partitions(call);
  partitions.ask_all({{"name", "fraud_merchants"}}, [partitions](const std::vector<Json>& answers) {
    Json merchants = Json::array();
    for (const Json& answer : answers) merchants.insert(merchants.end(), answer.begin(), answer.end());
    partitions.ask_any({{"name", "breaches"}, {"fraud_merchants", merchants}},
                       [partitions](Json& breaches) { name_breaches(partitions, std::move(breaches)); });
  });
}

}  // namespace precedent
