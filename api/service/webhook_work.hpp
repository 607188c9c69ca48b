#pragma once

#include "store/disk/fallback_journal.hpp"
#include "store/group_commit.hpp"

namespace precedent {

// What the processor was last told of a stored charge, or is to be told of a new one.
bool implied_reply(const Record& record, const WebhookCharge& request);

// The work that scores and learns a webhook's charge. It can be done any number of times. If the reply to the processor
// differs from what the decision implies, the same commit records that, so that the card's memory has it.
Work work_for(const WebhookCharge& request);

}  // namespace precedent
