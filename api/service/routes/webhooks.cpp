#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/processors/processor.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/errors.hpp"

namespace precedent {

void post_webhook(Call& call, const Processor& processor) {
  const auto configured = call.service.config().webhooks.find(processor.name);
  if (configured == call.service.config().webhooks.end())
    throw Problem(403, fmt::format("this webhook is off until the configuration has a [{}] section", processor.name));
  const WebhookOptions& options = configured->second;
  processor.verify(call.request, webhook_secrets(options), now_ms(), options.max_age_ms);
  call.mark_authenticated();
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

}  // namespace precedent
