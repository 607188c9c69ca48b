#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/http/log.hpp"
#include "api/service/routes/call.hpp"
#include "api/service/routes/forms.hpp"
#include "api/service/routes/requests.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

Event::Kind kind_asked(const Call& call) {
  const std::optional<bool> dry_run = plain_boolean(call.parameter("dry_run").value_or("false"));
  if (!dry_run) throw FieldError("dry_run", "must be true or false");
  return *dry_run ? Event::Kind::kDryRun : Event::Kind::kCharge;
}

void add_charge(Work& work, const Json& object, Event::Kind kind, Service& service) {
  auto [charge, card] = read_charge(object, service.config().input.time.zone);
  service.admit(std::move(charge), card, work).kind = kind;
}

// Why a charge has no answer, if it has none.
std::optional<Problem> refusal_of(const Event& event) {
  if (event.status == Event::Status::kConflict) return Problem(409, "id: belongs to a different charge", "id");
  return event.status == Event::Status::kDamaged ? std::optional(Problem::damaged()) : std::nullopt;
}

void follow(Call& call, std::pair<std::string, FollowUp> given) {
  Work work;
  Event& event = work.events.emplace_back();
  event.kind = Event::Kind::kFollowUp;
  event.masked_id = call.service.masked_id(given.first);
  event.record.charge.id = std::move(given.first);
  event.follow_up = std::move(given.second);
  event.follow_up.arrived_ms = now_ms();
  event.follow_up.by = call.caller;
  call.submit(std::move(work), [](const Work& done) {
    const Event& result = done.events.front();
    const FollowUp& follow_up = result.follow_up;
    if (const std::optional<Problem> refusal = refusal_of(result)) return refusal->response();
    if (result.status == Event::Status::kUnknown || result.status == Event::Status::kErased) {
      return Problem(404, "id: no stored charge has it", "id").response();
    }
    if (result.status == Event::Status::kFull) {
      return Problem(409, fmt::format("id: its charge already has {} labels and outcomes", Record::kMaxFollowUps), "id")
          .response();
    }
    const bool changed = result.status == Event::Status::kDone;
    if (changed && follow_up.is_label())
      log_event(Level::kInfo, "labelled", {{"by", follow_up.by}, {"label", follow_up.name()}});
    return json_response({{"id", result.record.charge.id},
                          {follow_up.is_label() ? "label" : "outcome", follow_up.name()},
                          {"changed", changed}});
  });
}

}  // namespace

void post_score(Call& call) {
  Work work;
  add_charge(work, call.body(), kind_asked(call), call.service);
  call.submit(std::move(work), [](const Work& done) {
    const Event& event = done.events.front();
    if (const std::optional<Problem> refusal = refusal_of(event)) return refusal->response();
    return json_response(answer_json(event.record, done.cited.front()));
  });
}

void post_batch(Call& call) {
  const Json body = call.body();
  const Json& charges = Fields(body, {"charges"}).required("charges");
  const size_t most = call.service.config().server.max_batch;
  if (!charges.is_array()) throw FieldError("charges", "must be a list");
  if (charges.size() > most)
    throw Problem(413, fmt::format("charges: a batch holds at most {}", with_commas(most)), "charges");
  const Event::Kind kind = kind_asked(call);
  Work work;
  for (const Json& charge : charges) {
    const std::string place = fmt::format("charges[{}]", work.events.size());
    if (!charge.is_object()) throw FieldError(place, "must be an object");
    try {
      add_charge(work, charge, kind, call.service);
    } catch (const FieldError& error) {
      throw FieldError(place + "." + error.field(), error.cause());
    }
  }
  call.submit(std::move(work), [](const Work& done) {
    Json reply{{"answers", Json::array()}};
    for (size_t i = 0; i < done.events.size(); ++i) {
      const Event& event = done.events[i];
      const std::optional<Problem> refusal = refusal_of(event);
      reply["answers"].push_back(refusal ? Json{{"id", event.record.charge.id}, {"problem", refusal->json()}}
                                         : answer_json(event.record, done.cited[i]));
    }
    return json_response(reply);
  });
}

void post_label(Call& call) { follow(call, read_label_request(call.body())); }

void post_outcome(Call& call) { follow(call, read_outcome_request(call.body())); }

}  // namespace precedent
