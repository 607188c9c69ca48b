#include "api/service/commands/webhook_work.hpp"

#include <algorithm>

#include "api/input/fields/values.hpp"

namespace precedent {
namespace {

std::optional<bool> last_told(const Record& record, std::string_view processor) {
  const auto told = std::find_if(record.follow_ups.rbegin(), record.follow_ups.rend(), [&](const FollowUp& next) {
    return !next.is_label() && next.by == processor && next.id.empty() && !next.has_own_time;
  });
  return told == record.follow_ups.rend() ? std::nullopt : std::optional(told->kind == FollowUp::Kind::kApproved);
}

// A store from before format 3 has the request without the attributes that are read of it now.
void apply_if_retry(Event& event, DiskStore& store, Engine& engine) {
  const Charge& charge = event.record.charge;
  const std::optional<Record> known = event.status == Event::Status::kConflict ? store.find(charge.id) : std::nullopt;
  if (!known || known->charge.card != charge.card || known->charge.merchant != charge.merchant ||
      known->charge.attribute("processor_request") != charge.attribute("processor_request"))
    return;
  event.is_vetted = true;
  engine.apply(event);
}

}  // namespace

bool implied_reply(const Record& record, const WebhookCharge& request) {
  const Decision decision = record.answer.decision;
  return last_told(record, request.processor)
      .value_or(decision == Decision::kApprove || (decision == Decision::kReview && request.approve_review) ||
                (decision == Decision::kChallenge && request.approve_challenge));
}

Command command_for(const WebhookCharge& request) {
  Command command{.task = request.approved ? Command::Task::kLateWebhook : Command::Task::kWebhook,
                  .webhook = std::make_shared<WebhookCharge>(request)};
  Event& first = command.events.emplace_back();
  first.record.charge = request.charge;
  first.record.arrived_ms = request.arrived_ms;
  first.any_time = true;
  first.named_card = request.charge.card;
  if (!request.possible_cards.empty()) command.old_names.push_back({request.possible_cards, ""});
  return command;
}

std::optional<Event> finish_webhook(const WebhookCharge& request, int64_t time_ms, Event& event, DiskStore& store,
                                    Engine& engine) {
  Record& record = event.record;
  apply_if_retry(event, store, engine);
  if (event.status == Event::Status::kConflict) {
    set_attribute(record.charge, "increment_of", request.charge.id);
    record.charge.id = request.incremental_id();
    event.masked_id.clear();
    record.charge.time = request.incremental_time;
    engine.apply(event);
    apply_if_retry(event, store, engine);
    // The id is that of another card's charge, here.
    if (event.status == Event::Status::kElsewhere) event.status = Event::Status::kConflict;
  }
  if (event.status == Event::Status::kErased) {
    // The charge is not learned again, but its reply is kept, for the next retry.
    WebhookCharge answered = request;
    answered.approved = request.reply_before_erasure(store.records()).value_or(implied_reply(record, request));
    store.drop_if_erased(answered);
    record.answer.decision = *answered.approved ? Decision::kApprove : Decision::kDecline;
  }
  if (event.status != Event::Status::kDone && (event.status != Event::Status::kRepeated || !request.approved))
    return std::nullopt;
  const bool approved = request.approved.value_or(implied_reply(record, request));
  if (approved == last_told(record, request.processor).value_or(!stops(record.answer.decision))) return std::nullopt;
  Event outcome;
  outcome.kind = Event::Kind::kFollowUp;
  outcome.record.charge.id = record.charge.id;
  outcome.follow_up = {.kind = approved ? FollowUp::Kind::kApproved : FollowUp::Kind::kDeclined,
                       .arrived_ms = time_ms,
                       .by = request.processor};
  engine.apply(outcome);
  return outcome;
}

}  // namespace precedent
