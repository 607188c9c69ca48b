#pragma once

#include "api/service/commands/command.hpp"

namespace precedent {

// What the processor was last told of a stored charge, or is to be told of a new one.
bool implied_reply(const Record& record, const WebhookCharge& request);

// The command that scores and learns a webhook's charge. It can be done any number of times.
Command command_for(const WebhookCharge& request);

// That command's task, once the engine has had `event`. If the reply to the processor differs from what the decision
// implies, the same commit records that, so that the card's memory has it. Returns that outcome.
std::optional<Event> finish_webhook(const WebhookCharge& request, int64_t time_ms, Event& event, DiskStore& store,
                                    Engine& engine);

}  // namespace precedent
