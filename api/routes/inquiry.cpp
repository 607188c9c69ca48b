#include <algorithm>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>
#include "api/routes/call.hpp"
#include "api/routes/forms.hpp"
#include "api/routes/requests.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/disk/alert_queue.hpp"
#include "store/disk/lookalikes.hpp"

namespace precedent {
namespace {

// The charge that a path names, by its own id or by the masked form of that.
struct NamedCharge {
  explicit NamedCharge(const Call& call) : id(call.id()), masked(call.service.masked_id(id)) {}

  Record in(const Ledger& ledger) const {
    std::optional<Record> record = ledger.find(id).record;
    if (!record && !masked.empty()) record = ledger.find(masked).record;
    if (!record) throw Problem(404, "id: no stored charge has it", "id");
    return std::move(*record);
  }

  std::string id;
  std::string masked;
};

Json citations_json(const std::vector<Citation>& citations, const Ledger& ledger) {
  Json list = Json::array();
  for (const Citation& citation : citations)
    list.push_back(citation_json(citation, ledger.readable_at({citation.time_ms, citation.sequence})));
  return list;
}

// Numbers the cards of one response, so that charges can be grouped without anything that names a card.
class CardNumbers {
 public:
  size_t operator()(const CardKey& card) { return numbers_.try_emplace(card, numbers_.size()).first->second; }

 private:
  std::map<CardKey, size_t> numbers_;
};

std::string cursor_text(std::string_view bytes) {
  return to_hex({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
}

std::string cursor_bytes(const Call& call) {
  if (const std::optional<std::string> bytes = from_hex(call.parameter("cursor").value_or(""))) return *bytes;
  throw FieldError("cursor", "is not one that a page gave");
}

Response page_of(const char* name, const Json& items, std::string_view cursor) {
  return json_response({{name, items}, {"cursor", cursor.empty() ? Json() : Json(cursor_text(cursor))}});
}

struct AlertFilter {
  explicit AlertFilter(const Call& call)
      : decision(call.parameter("decision")),
        merchant(folded(call.parameter("merchant").value_or(""))),
        least(call.number("min_amount")),
        most(call.number("max_amount")) {
    if (decision && decision != "review" && decision != "decline")
      throw FieldError("decision", "must be review or decline");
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
    const Ledger ledger(database);
    const Record record = named.in(ledger);
    return json_response(record_json(record, Cited::by(record, ledger)));
  };
  call.service.read(read, call.reply);
}

void get_context(Call& call) {
  constexpr size_t kBefore = 100;
  constexpr size_t kAfter = 50;
  const auto read = [named = NamedCharge(call)](Database& database) {
    const Ledger ledger(database);
    const Record record = named.in(ledger);
    const std::string records = keys::part(keys::space(record.charge.card), keys::Part::kRecord);
    uint64_t last = record.sequence;
    size_t later = 0;
    const auto step = [&](std::string_view key, std::string_view /*value*/) {
      last = keys::number_in(key);
      return ++later <= kAfter;
    };
    database.scan(records, step, keys::numbered(records, record.sequence));
    Json timeline = Json::array();
    const auto add = [&](const Record& other) {
      timeline.push_back(summary_json(other));
      return timeline.size() < later + kBefore;
    };
    ledger.each_of_card(record.charge.card, add, last + 1);
    return json_response({{"precedents", citations_json(record.answer.precedents, ledger)},
                          {"similar_frauds", citations_json(record.answer.similar_frauds, ledger)},
                          {"timeline", timeline}});
  };
  call.service.read(read, call.reply);
}

void get_similar(Call& call) {
  const auto read = [named = NamedCharge(call), limit = call.count("limit", 20, 200)](Database& database) {
    const Ledger ledger(database);
    const Record record = named.in(ledger);
    Json charges = Json::array();
    CardNumbers number;
    for (const Citation& citation : find_lookalikes(database, record.charge.card, Ledger::stamp_of(record), limit)) {
      const std::optional<Record> other = ledger.readable_at({citation.time_ms, citation.sequence});
      if (other) charges.emplace_back(citation_json(citation, other))["group"] = number(other->charge.card);
    }
    return json_response({{"charges", charges}});
  };
  call.service.read(read, call.reply);
}

void post_card_charges(Call& call) {
  const Json body = call.body();
  const std::string cursor = cursor_bytes(call);
  if (!cursor.empty() && cursor.size() != sizeof(uint64_t)) throw FieldError("cursor", "is not one that a page gave");
  const auto read = [card = call.service.keys_of(Fields(body, {"card"}).identifier("card"), "card"),
                     limit = call.count("limit", 50, 500),
                     before = cursor.empty() ? UINT64_MAX : keys::number_in(cursor)](Database& database) {
    // A store from before format 3 may hold the card under several spellings, until its next charge merges them.
    std::vector<Record> latest;
    for (const CardKey& owner :
         owners_in(database, card.possible.empty() ? std::vector{card.standard} : card.possible)) {
      size_t left = limit + 1;
      const auto add = [&](Record& record) {
        latest.push_back(std::move(record));
        return --left > 0;
      };
      Ledger(database).each_of_card(owner, add, before);
    }
    std::ranges::sort(latest, std::greater<>(), &Record::sequence);
    Json charges = Json::array();
    for (size_t i = 0; i < std::min(limit, latest.size()); ++i) charges.push_back(summary_json(latest[i]));
    return page_of("charges", charges, latest.size() > limit ? keys::numbered("", latest[limit - 1].sequence) : "");
  };
  call.service.read(read, call.reply);
}

void get_alerts(Call& call) {
  const std::string order = call.parameter("order").value_or("score");
  if (order != "score" && order != "time") throw FieldError("order", "must be score or time");
  const AlertQuery query{order == "time" ? AlertQuery::Order::kTime : AlertQuery::Order::kScore,
                         call.time_ms("from").value_or(kDistantPastMs),
                         call.time_ms("until").value_or(kDistantFutureMs), cursor_bytes(call),
                         call.count("limit", 50, 500)};
  const auto read = [query, filter = AlertFilter(call)](Database& database) {
    const Ledger ledger(database);
    Json alerts = Json::array();
    CardNumbers number;
    const AlertPage page = list_alerts(database, query, [&](keys::Stamp stamp) {
      const std::optional<Record> record = ledger.readable_at(stamp);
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
    Tally sum;
    Json days = Json::array();
    each_tally(database, limit, [&](int64_t day, const Tally& tally) {
      for (const auto member : {&Tally::charges, &Tally::frauds, &Tally::genuine}) {
        std::ranges::transform(sum.*member, tally.*member, (sum.*member).begin(), std::plus<>());
      }
      Json& row = days.emplace_back(Json{{"day", to_iso_date(day * kDayMs)}});
      for (size_t i = 0; i < kDecisionNames.size(); ++i) row[std::string(kDecisionNames[i])] = tally.decisions[i];
    });
    return json_response({{"charges", sum.charges}, {"frauds", sum.frauds}, {"genuine", sum.genuine}, {"days", days}});
  };
  call.service.read(read, call.reply);
}

}  // namespace precedent
