#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/processors/processor.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/errors.hpp"

namespace precedent {

namespace {

// Throws Problem unless the webhook is on, and the request is signed for it.
const WebhookOptions& admit_signed(Call& call, const Processor& processor,
                                   const std::map<std::string_view, WebhookOptions>& webhooks,
                                   std::string_view suffix) {
  const auto configured = webhooks.find(processor.name);
  if (configured == webhooks.end())
    throw Problem(
        403, fmt::format("this webhook is off until the configuration has a [{}{}] section", processor.name, suffix));
  processor.verify(call.request, webhook_secrets(configured->second), now_ms(), configured->second.max_age_ms);
  call.mark_authenticated();
  return configured->second;
}

}  // namespace

void post_webhook(Call& call, const Processor& processor) {
  const WebhookOptions& options = admit_signed(call, processor, call.service.config().webhooks, "");

  const Json body = call.body();
  const auto answer = [reply = call.reply,
                       replies = std::array{processor.reply(body, false), processor.reply(body, true)}](bool approved) {
    reply(replies.at(approved ? 1 : 0));
  };
  Authorisations& authorisations = call.service.authorisations();
  try {
    std::optional<Authorisation> request = processor.read(call.request, body);
    if (!request) return call.reply(json_response(Json::object()));
    authorisations.decide(std::move(*request), processor, options, answer);
  } catch (const InputError& error) {
    answer(authorisations.fall_back(processor, options, error.what()));
  }
}

void post_event(Call& call, const Processor& processor) {
  admit_signed(call, processor, call.service.config().event_webhooks, "_events");
  Command command;
  for (ProcessorReport& report : processor.read_event(call.body())) {
    report.follow_up.by = processor.name;
    call.service.admit(report.id, report.names_clearing, std::move(report.follow_up), command);
  }
  if (command.events.empty()) return call.reply(json_response({{"applied", 0}, {"waiting", 0}}));
  call.submit(std::move(command), [](const Work& done) {
    const auto count = [&](Event::Status status) { return std::ranges::count(done.events, status, &Event::status); };
    // A processor sends again whatever is refused.
    if (count(Event::Status::kDamaged) > 0) return Problem::damaged().response();
    if (count(Event::Status::kFull) > 0) return no_room_for_follow_up().response();
    return json_response({{"applied", count(Event::Status::kDone)}, {"waiting", count(Event::Status::kWaiting)}});
  });
}

}  // namespace precedent
