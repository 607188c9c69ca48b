#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/forms/requests.hpp"
#include "api/service/forms/responses.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

Event::Kind kind_asked(const Call& call) { return call.flag("dry_run") ? Event::Kind::kDryRun : Event::Kind::kCharge; }

void add_charge(Command& command, const Json& object, Event::Kind kind, Service& service) {
  auto [charge, card] = read_charge(object, service.config().input.time.zone);
  service.admit(std::move(charge), card, command).kind = kind;
}

// Why a charge has no answer, if it has none.
std::optional<Problem> refusal_of(const Event& event) {
  if (event.status == Event::Status::kConflict) return Problem(409, "id: belongs to a different charge", "id");
  return event.status == Event::Status::kDamaged ? std::optional(Problem::damaged()) : std::nullopt;
}

}  // namespace

void post_score(Call& call) {
  Command command;
  add_charge(command, call.body(), kind_asked(call), call.service);
  call.submit(std::move(command), [](const Work& done) {
    const Event& event = done.events.front();
    if (const std::optional<Problem> refusal = refusal_of(event)) return refusal->response();
    return json_response(answer_json(event.record, done.cited.front()));
  });
}

void post_batch(Call& call) {
  const Json body = call.body();
  const Event::Kind kind = kind_asked(call);
  Command command;
  call.each_item(Fields(body, {"charges"}).required("charges"), "charges",
                 [&](const Json& charge) { add_charge(command, charge, kind, call.service); });

  call.submit(std::move(command), [](const Work& done) {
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

}  // namespace precedent
