#include "api/service/authorisations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "api/fields/values.hpp"
#include "api/http/log.hpp"
#include "api/service/service.hpp"

namespace precedent {
namespace {

// Both are some minutes of a busy service's traffic, in a few tens of megabytes.
constexpr size_t kMostReplies = 1 << 17;
constexpr size_t kMostUnlearned = 1 << 17;

constexpr size_t kMostLearning = 256;  // So that catching up never fills the queue.
constexpr int64_t kRetryMs = 100;

// What the processor was last told of a stored charge, or is to be told of a new one.
bool implied_reply(const Record& record, std::string_view processor, bool approve_review) {
  const auto told = std::find_if(record.follow_ups.rbegin(), record.follow_ups.rend(),
                                 [&](const FollowUp& next) { return !next.is_label() && next.by == processor; });
  if (told != record.follow_ups.rend()) return told->kind == FollowUp::Kind::kApproved;
  return record.answer.decision == Decision::kApprove ||
         (record.answer.decision == Decision::kReview && approve_review);
}

}  // namespace

struct Authorisations::Exchange {
  std::string key;
  const Processor& processor;
  const WebhookOptions& options;
  Charge charge{};
  std::vector<OldNames> old_names{};
  Moment incremental_time{};
  int64_t arrived_ms = now_ms();
  std::vector<Answer> waiting{};
  std::optional<bool> approved{};
};

void Authorisations::decide(Authorisation request, const Processor& processor, const WebhookOptions& options,
                            Answer answer) {
  Charge& charge = request.charge;
  // Kept with the charge, so that a second request for the same amount is not taken for a retry.
  const std::string number = fingerprint_of(request.request + " " + charge.amount.text());
  std::string key = fingerprint_of(std::string(processor.name) + " " + charge.id) + number;
  if (const auto sent = replies_.find(key); sent != replies_.end()) return answer(sent->second);
  if (const auto same = open_.find(key); same != open_.end()) return same->second->waiting.push_back(std::move(answer));

  const Zone zone = service_.config().input.time.zone;
  charge.time = zone.at(charge.time.unix_ms);
  Work admitted;
  service_.admit(std::move(charge), request.card, admitted);
  const auto exchange = std::make_shared<Exchange>(
      Exchange{std::move(key), processor, options, std::move(admitted.events.front().record.charge),
               std::move(admitted.old_names), zone.at(request.requested_ms)});
  set_attribute(exchange->charge, "processor_request", number);
  exchange->waiting.push_back(std::move(answer));
  open_.emplace(exchange->key, exchange);
  service_.loop().after(options.deadline_ms, [this, weak = std::weak_ptr(exchange)] {
    if (const std::shared_ptr<Exchange> late = weak.lock()) give_up(late, "the deadline passed");
  });

  Work work = work_for(exchange);
  work.done = [this, exchange](const Work& done) {
    const Event& event = done.events.front();
    if (!done.stored) return give_up(exchange, "the service is overloaded, or the store cannot be written");
    if (event.status == Event::Status::kDamaged) return give_up(exchange, "the store is damaged");
    if (event.status == Event::Status::kConflict) return give_up(exchange, "the request changed between two tries");
    if (!exchange->approved)
      reply(*exchange, implied_reply(event.record, exchange->processor.name, exchange->options.approve_review));
  };
  service_.submit(std::move(work));
}

// It can be done any number of times. The memory must know what the processor was told, where that is not simply what
// the decision implies, so that is stored in the same commit.
Work Authorisations::work_for(const std::shared_ptr<Exchange>& exchange) const {
  Work work;
  Event& first = work.events.emplace_back();
  first.record.charge = exchange->charge;
  first.record.arrived_ms = exchange->arrived_ms;
  first.any_time = true;
  work.old_names = exchange->old_names;
  work.task = [sent = exchange->approved, processor = exchange->processor.name,
               approve_review = exchange->options.approve_review,
               incremental_time = exchange->incremental_time](Work& own, DiskStore& /*store*/, Engine& engine) {
    Event& event = own.events.front();
    Record& record = event.record;
    if (event.status == Event::Status::kConflict) {
      record.charge.id += ":" + std::string(record.charge.attribute("processor_request"));
      record.charge.time = incremental_time;
      engine.apply(event);
    }
    if (event.status != Event::Status::kDone && (event.status != Event::Status::kRepeated || !sent)) return;
    const bool implied = implied_reply(record, processor, approve_review);
    const bool approved = sent.value_or(implied);
    if (approved == implied && approved != record.standing().declined) return;
    Event outcome;
    outcome.kind = Event::Kind::kFollowUp;
    outcome.record.charge.id = record.charge.id;
    outcome.follow_up = {.kind = approved ? FollowUp::Kind::kApproved : FollowUp::Kind::kDeclined,
                         .arrived_ms = now_ms(),
                         .by = std::string(processor)};
    engine.apply(outcome);
  };
  return work;
}

void Authorisations::reply(Exchange& exchange, bool approved) {
  exchange.approved = approved;
  replies_.emplace(replies_by_age_.emplace_back(exchange.key), approved);
  if (replies_by_age_.size() > kMostReplies) {
    replies_.erase(replies_by_age_.front());
    replies_by_age_.pop_front();
  }
  for (const Answer& answer : std::exchange(exchange.waiting, {})) answer(approved);
  open_.erase(exchange.key);
}

bool Authorisations::fall_back(const Processor& processor, const WebhookOptions& options, const std::string& cause) {
  log_event(Level::kWarning, "webhook_fallback", {{"processor", processor.name}, {"cause", cause}});
  service_.metrics().count_fallback(processor.name);
  return options.approve_on_failure;
}

void Authorisations::give_up(const std::shared_ptr<Exchange>& exchange, const std::string& cause) {
  if (exchange->approved) return;
  reply(*exchange, fall_back(exchange->processor, exchange->options, cause));
  if (unlearned() == kMostUnlearned)
    return log_event(Level::kError, "webhook_not_stored", {{"cause", "too many are waiting"}});
  unlearned_.push_back(exchange);
  learn_next();
}

void Authorisations::learn_next() {
  while (!retry_is_set_ && !unlearned_.empty() && learning_ < kMostLearning) {
    const std::shared_ptr<Exchange> exchange = std::move(unlearned_.front());
    unlearned_.pop_front();
    ++learning_;
    Work work = work_for(exchange);
    work.urgent = true;
    work.done = [this, exchange](const Work& done) {
      --learning_;
      if (done.stored) {
        const Event::Status status = done.events.front().status;
        if (status == Event::Status::kDamaged || status == Event::Status::kConflict)
          log_event(Level::kError, "webhook_not_stored",
                    {{"cause", "its card is damaged, or its id is another charge's"}});
        return learn_next();
      }
      const auto arrival = [](const std::shared_ptr<Exchange>& other) { return other->arrived_ms; };
      unlearned_.insert(std::ranges::lower_bound(unlearned_, exchange->arrived_ms, {}, arrival), exchange);
      if (std::exchange(retry_is_set_, true)) return;
      service_.loop().after(kRetryMs, [this] {
        retry_is_set_ = false;
        learn_next();
      });
    };
    service_.submit(std::move(work));
  }
}

void Authorisations::forget(const CardKey& card) {
  std::erase_if(unlearned_, [&](const std::shared_ptr<Exchange>& exchange) { return exchange->charge.card == card; });
}

void Authorisations::flush() {
  size_t lost = 0;
  for (const std::shared_ptr<Exchange>& exchange : std::exchange(unlearned_, {})) {
    Work work = work_for(exchange);
    work.urgent = true;
    lost += static_cast<size_t>(!service_.offer(work));
  }
  if (lost > 0) log_event(Level::kError, "webhook_not_stored", {{"cause", "the store is down"}, {"charges", lost}});
}

}  // namespace precedent
