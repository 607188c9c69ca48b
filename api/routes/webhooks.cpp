#include <fmt/format.h>
#include <array>
#include <nlohmann/json.hpp>

#include "api/processors/processor.hpp"
#include "api/routes/call.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

void authorise(Call& call, const Processor& processor, const std::optional<WebhookOptions>& options) {
  if (!options)
    throw Problem(403, fmt::format("this webhook is off until the configuration has a [{}] section", processor.name));
  processor.verify(call.request, webhook_secrets(*options), now_ms(), options->max_age_ms);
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
    authorisations.decide(std::move(*request), processor, *options, answer);
  } catch (const InputError& error) {
    answer(authorisations.fall_back(processor, *options, error.what()));
  }
}

}  // namespace

void post_stripe(Call& call) { authorise(call, kStripe, call.service.config().server.stripe); }

void post_lithic(Call& call) { authorise(call, kLithic, call.service.config().server.lithic); }

}  // namespace precedent
