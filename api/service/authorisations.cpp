#include "api/service/authorisations.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/input/fields/values.hpp"
#include "api/service/commands/webhook_work.hpp"
#include "api/service/http/log.hpp"
#include "api/service/service.hpp"

namespace precedent {
namespace {

constexpr size_t kMostReplies = 1 << 17;  // Some minutes of a busy service's traffic.

// The end of a deadline is kept for putting a fallback on the disk.
int64_t time_to_save(int64_t deadline_ms) { return std::min<int64_t>(deadline_ms / 10, 50); }

}  // namespace

struct Authorisations::Exchange {
  const Processor& processor;
  const WebhookOptions& options;
  WebhookCharge request;
  std::vector<Answer> waiting{};
};

void Authorisations::resume() {
  fallbacks_.resume([this](const WebhookCharge& answered) { remember(answered); });
}

void Authorisations::decide(Authorisation request, const Processor& processor, const WebhookOptions& options,
                            Answer answer) {
  Charge& charge = request.charge;
  // Kept with the charge, so that a second request for the same amount is not taken for a retry.
  const std::string number = fingerprint_of(request.request + " " + charge.amount.text());
  const std::string key = fingerprint_of(std::string(processor.name) + " " + charge.id) + number;
  if (const auto sent = replies_.find(key); sent != replies_.end()) return answer(sent->second);
  if (const auto same = open_.find(key); same != open_.end()) return same->second->waiting.push_back(std::move(answer));

  const Zone zone = service_.config().input.time.zone;
  charge.time = zone.at(charge.time.unix_ms);
  Command admitted;
  Record& record = service_.admit(std::move(charge), request.card, admitted).record;
  set_attribute(record.charge, "processor_request", number);
  const auto exchange = std::make_shared<Exchange>(Exchange{
      processor,
      options,
      {.retry_key = key,
       .processor = std::string(processor.name),
       .charge = std::move(record.charge),
       .possible_cards = admitted.old_names.empty() ? std::vector<CardKey>() : admitted.old_names.front().cards,
       .incremental_time = zone.at(request.requested_ms),
       .arrived_ms = record.arrived_ms,
       .approve_review = options.approve_review,
       .approve_challenge = options.approve_challenge}});
  exchange->waiting.push_back(std::move(answer));
  open_.emplace(key, exchange);
  service_.loop().after(options.deadline_ms - time_to_save(options.deadline_ms),
                        [this, weak = std::weak_ptr(exchange)] {
                          if (const std::shared_ptr<Exchange> late = weak.lock()) give_up(late, "the deadline passed");
                        });

  Command command = command_for(exchange->request);
  command.old_names = std::move(admitted.old_names);
  service_.submit(std::move(command), [this, exchange](const Work& done) {
    if (!done.stored) return give_up(exchange, "the service is overloaded, or its store or its log cannot be written");
    const Event& event = done.events.front();
    if (event.status == Event::Status::kDamaged) return give_up(exchange, "the store is damaged");
    if (event.status == Event::Status::kConflict) return give_up(exchange, "the request changed between two tries");
    if (exchange->request.approved) return;
    exchange->request.approved = implied_reply(event.record, exchange->request);
    reply(*exchange);
  });
}

bool Authorisations::fall_back(const Processor& processor, const WebhookOptions& options, const std::string& cause) {
  log_event(Level::kWarning, "webhook_fallback", {{"processor", processor.name}, {"cause", cause}});
  service_.metrics().count_fallback(processor.name);
  return options.approve_on_failure;
}

// The reply goes once the charge is in the journal, or at the deadline if the disk is too slow even for that.
void Authorisations::give_up(const std::shared_ptr<Exchange>& exchange, const std::string& cause) {
  WebhookCharge& request = exchange->request;
  if (request.approved) return;
  request.approved = fall_back(exchange->processor, exchange->options, cause);
  const auto send = [this, weak = std::weak_ptr(exchange)] {
    if (const std::shared_ptr<Exchange> open = weak.lock()) reply(*open);
  };
  const int64_t deadline_ms = exchange->options.deadline_ms;
  service_.loop().after(std::clamp<int64_t>(request.arrived_ms + deadline_ms - now_ms(), 0, deadline_ms), send);
  fallbacks_.add(request, send);
}

void Authorisations::reply(Exchange& exchange) {
  if (exchange.waiting.empty()) return;
  remember(exchange.request);
  for (const Answer& answer : std::exchange(exchange.waiting, {})) answer(exchange.request.approved.value_or(false));
  open_.erase(exchange.request.retry_key);
}

void Authorisations::remember(const WebhookCharge& answered) {
  replies_.emplace(replies_by_age_.emplace_back(answered.retry_key), answered.approved.value_or(false));
  if (replies_by_age_.size() <= kMostReplies) return;
  replies_.erase(replies_by_age_.front());
  replies_by_age_.pop_front();
}

}  // namespace precedent
