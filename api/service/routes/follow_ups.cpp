#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/forms/requests.hpp"
#include "api/service/forms/responses.hpp"
#include "api/service/http/log.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/disk/waiting_table.hpp"

namespace precedent {

namespace {

using RequestReader = std::pair<std::string, FollowUp> (*)(const Json&, Zone);

void add_follow_up(Call& call, const Json& object, RequestReader read, bool from_file, Command& command) {
  auto [id, follow_up] = read(object, call.service.config().input.time.zone);
  follow_up.by = call.caller;
  follow_up.untimed = from_file && !follow_up.has_own_time;
  call.service.admit(id, false, std::move(follow_up), command);
}

std::optional<Problem> follow_up_refusal(const Event& event) {
  switch (event.status) {
    case Event::Status::kDamaged:
      return Problem::damaged();
    case Event::Status::kUnknown:
    case Event::Status::kErased:
      return Problem(404, "id: its charge was erased, or has expired", "id");
    case Event::Status::kFull:
      return no_room_for_follow_up();
    default:
      return std::nullopt;
  }
}

Json follow_up_result(const Event& event) {
  const FollowUp& follow_up = event.follow_up;
  const bool changed = event.status == Event::Status::kDone;
  Json result{{"id", event.record.charge.id},
              {follow_up.is_label() ? "label" : "outcome", follow_up.name()},
              {"changed", changed}};
  if (event.status == Event::Status::kWaiting) result["waiting"] = true;
  if (event.is_superseded()) result["superseded"] = true;
  return result;
}

void follow_one(Call& call, RequestReader read) {
  Command command;
  add_follow_up(call, call.body(), read, false, command);
  call.submit(std::move(command), [](const Work& done) {
    const Event& event = done.events.front();
    if (const std::optional<Problem> refusal = follow_up_refusal(event)) return refusal->response();
    if (event.status == Event::Status::kDone && event.follow_up.is_label())
      log_event(Level::kInfo, "labelled", {{"by", event.follow_up.by}, {"label", event.follow_up.name()}});
    return json_response(follow_up_result(event), event.status == Event::Status::kWaiting ? 202 : 200);
  });
}

void follow_many(Call& call, const std::string& name, RequestReader read) {
  const Json body = call.body();
  const Fields fields(body, {name, "from_file"});
  const std::optional<bool> from_file =
      fields.find("from_file") == nullptr ? false : plain_boolean(fields.text("from_file"));
  if (!from_file) throw FieldError("from_file", "must be true or false");
  Command command;
  call.each_item(fields.required(name), name,
                 [&](const Json& item) { add_follow_up(call, item, read, *from_file, command); });
  call.submit(std::move(command), [name, by = call.caller](const Work& done) {
    Json results = Json::array();
    for (const Event& event : done.events) {
      const std::optional<Problem> refusal = follow_up_refusal(event);
      results.push_back(refusal ? Json{{"id", event.masked_id.empty() ? event.record.charge.id : event.masked_id},
                                       {"problem", refusal->json()}}
                                : follow_up_result(event));
    }
    if (name == "labels")
      log_event(Level::kInfo, "labelled",
                {{"by", by}, {"labels", std::ranges::count(done.events, Event::Status::kDone, &Event::status)}});
    return json_response({{"results", results}});
  });
}

}  // namespace

Problem no_room_for_follow_up() {
  return {409,
          fmt::format("id: its charge already has {} labels and outcomes, or is not here and {} others are awaited",
                      Record::kMaxFollowUps, with_commas(Waiting::kMostIds)),
          "id"};
}

void post_label(Call& call) { follow_one(call, read_label_request); }
void post_outcome(Call& call) { follow_one(call, read_outcome_request); }
void post_labels(Call& call) { follow_many(call, "labels", read_label_request); }
void post_outcomes(Call& call) { follow_many(call, "outcomes", read_outcome_request); }

void get_waiting(Call& call) {
  const auto read = [limit = call.count("limit", 100, 1000), cursor = call.cursor()](Database& database) {
    Json items = Json::array();
    std::string next;
    each_waiting(database, cursor, [&, now = now_ms()](std::string_view own, const Waiting& waiting) {
      if (waiting.until_ms <= now) return true;
      if (items.size() == limit) return (next = own).empty();
      Json& item = items.emplace_back(Json{{waiting.names_clearing ? "outcome_id" : "id", waiting.id},
                                           {"until", to_iso(waiting.until_ms)},
                                           {"labels", Json::array()},
                                           {"outcomes", Json::array()}});
      for (const FollowUp& follow_up : waiting.follow_ups)
        item[follow_up.is_label() ? "labels" : "outcomes"].push_back(follow_up_json(follow_up));
      return true;
    });
    return page_of("waiting", items, next);
  };
  call.service.read(read, call.reply);
}

}  // namespace precedent
