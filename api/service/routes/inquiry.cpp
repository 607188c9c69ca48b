#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/endian/conversion.hpp>
#include <nlohmann/json.hpp>

#include "api/input/fields/breach_json.hpp"
#include "api/service/forms/requests.hpp"
#include "api/service/forms/responses.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/disk/alert_queue.hpp"
#include "store/format/bytes.hpp"
#include "store/query/breaches.hpp"
#include "store/query/card_history.hpp"
#include "store/query/similar_charges.hpp"

namespace precedent {
namespace {

// The charge that a path names, by its own id or by the masked form of that.
struct NamedCharge {
  explicit NamedCharge(const Call& call) : id(call.id()), masked(call.service.masked_id(id)) {}

  Record in(const RecordTable& records) const {
    std::optional<Record> record = records.find(id).record;
    if (!record && !masked.empty()) record = records.find(masked).record;
    if (!record) throw Problem(404, "id: no stored charge has it", "id");
    return std::move(*record);
  }

  std::string id;
  std::string masked;
};

Json citations_json(const std::vector<Citation>& citations, const RecordTable& records) {
  Json list = Json::array();
  for (const Citation& citation : citations)
    list.push_back(citation_json(citation, records.readable_at({citation.time_ms, citation.sequence})));
  return list;
}

// Numbers the cards of one response, so that charges can be grouped without anything that names a card.
class CardNumbers {
 public:
  size_t operator()(const CardKey& card) { return numbers_.try_emplace(card, numbers_.size()).first->second; }

 private:
  std::map<CardKey, size_t> numbers_;
};

struct AlertFilter {
  explicit AlertFilter(const Call& call)
      : decision(call.parameter("decision")),
        merchant(folded(call.parameter("merchant").value_or(""))),
        least(call.number("min_amount")),
        most(call.number("max_amount")) {
    if (decision && decision != "review" && decision != "decline" && decision != "challenge")
      throw FieldError("decision", "must be review, challenge or decline");
  }

  bool passes(const Record& record) const {
    const Charge& charge = record.charge;
    const auto has_merchant = [&](const std::string& text) { return folded(text).find(merchant) != std::string::npos; };
    return (!decision || decision == name_of(record.answer.decision)) && (!least || charge.amount.major() >= *least) &&
           (!most || charge.amount.major() <= *most) &&
           (has_merchant(charge.merchant) || has_merchant(charge.merchant_name));
  }

  std::optional<std::string> decision;
  std::string merchant;
  std::optional<double> least;
  std::optional<double> most;
};

}  // namespace

void get_charge(Call& call) {
  const auto read = [named = NamedCharge(call)](Database& database) {
    const RecordTable records(database);
    const Record record = named.in(records);
    return json_response(record_json(record, Cited::by(record, records)));
  };
  call.service.read(read, call.reply);
}

void get_context(Call& call) {
  constexpr size_t kBefore = 100;
  constexpr size_t kAfter = 50;
  const auto read = [named = NamedCharge(call)](Database& database) {
    const RecordTable records(database);
    const Record record = named.in(records);
    Json timeline = Json::array();
    for (const Record& other : records_around(database, record, kBefore, kAfter))
      timeline.push_back(summary_json(other));

    return json_response({{"precedents", citations_json(record.answer.precedents, records)},
                          {"similar_frauds", citations_json(record.answer.similar_frauds, records)},
                          {"timeline", timeline}});
  };
  call.service.read(read, call.reply);
}

void get_similar(Call& call) {
  const auto read = [named = NamedCharge(call), limit = call.count("limit", 20, 200)](Database& database) {
    const RecordTable records(database);
    const Record record = named.in(records);
    Json charges = Json::array();
    CardNumbers number;
    for (const Citation& citation :
         find_similar_charges(database, record.charge.card, RecordTable::stamp_of(record), limit)) {
      const std::optional<Record> other = records.readable_at({citation.time_ms, citation.sequence});
      if (other) charges.emplace_back(citation_json(citation, other))["group"] = number(other->charge.card);
    }
    return json_response({{"charges", charges}});
  };
  call.service.read(read, call.reply);
}

void post_card_charges(Call& call) {
  const Json body = call.body();
  const std::string cursor = call.cursor();
  if (!cursor.empty() && cursor.size() != sizeof(uint64_t)) throw FieldError("cursor", "is not one that a page gave");
  const auto read =
      [card = call.service.keys_of(Fields(body, {"card"}).identifier("card"), "card"),
       limit = call.count("limit", 50, 500),
       before = cursor.empty() ? UINT64_MAX
                               : boost::endian::big_to_native(Reader(cursor).fixed<uint64_t>())](Database& database) {
        const std::vector<Record> latest = latest_of_card(database, card, limit + 1, before);

        Json charges = Json::array();
        for (size_t i = 0; i < std::min(limit, latest.size()); ++i) charges.push_back(summary_json(latest[i]));
        std::string next;
        if (latest.size() > limit) Writer(next).fixed(boost::endian::native_to_big(latest[limit - 1].sequence));
        return page_of("charges", charges, next);
      };
  call.service.read(read, call.reply);
}

void get_alerts(Call& call) {
  const std::string order = call.parameter("order").value_or("score");
  if (order != "score" && order != "time") throw FieldError("order", "must be score or time");
  const AlertQuery query{order == "time" ? AlertQuery::Order::kTime : AlertQuery::Order::kScore,
                         call.time_ms("from").value_or(kDistantPastMs),
                         call.time_ms("until").value_or(kDistantFutureMs), call.cursor(), call.count("limit", 50, 500)};
  const auto read = [query, filter = AlertFilter(call)](Database& database) {
    const RecordTable records(database);
    Json alerts = Json::array();
    CardNumbers number;
    const AlertPage page = list_alerts(database, query, [&](Stamp stamp) {
      const std::optional<Record> record = records.readable_at(stamp);
      if (!record || !filter.passes(*record)) return false;
      alerts.emplace_back(summary_json(*record))["group"] = number(record->charge.card);
      return true;
    });
    return page_of("alerts", alerts, page.cursor);
  };
  call.service.read(read, call.reply);
}

void get_scores(Call& call) {
  const auto read = [limit = call.count("days", 30, 400)](Database& database) {
    ScoreHistogram sum;
    Json days = Json::array();
    each_histogram(database, limit, [&](int64_t day, const ScoreHistogram& histogram) {
      for (const auto member : {&ScoreHistogram::charges, &ScoreHistogram::frauds, &ScoreHistogram::genuine}) {
        std::ranges::transform(sum.*member, histogram.*member, (sum.*member).begin(), std::plus<>());
      }
      Json& row = days.emplace_back(Json{{"day", to_iso_date(day * kDayMs)}});
      for (size_t i = 0; i < kDecisionNames.size(); ++i) {
        if (static_cast<Decision>(i) != Decision::kChallenge || histogram.decisions[i] > 0)
          row[std::string(kDecisionNames[i])] = histogram.decisions[i];
      }
    });
    return json_response({{"charges", sum.charges}, {"frauds", sum.frauds}, {"genuine", sum.genuine}, {"days", days}});
  };
  call.service.read(read, call.reply);
}

void get_breaches(Call& call) {
  call.service.read([](Database& database) { return json_response(breaches_json(find_breaches(database))); },
                    call.reply);
}

}  // namespace precedent
