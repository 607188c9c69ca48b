#include <fmt/format.h>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>
#include "api/fields/values.hpp"
#include "api/http/log.hpp"
#include "api/processors/processor.hpp"
#include "api/routes/call.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

// One authorisation. The processor gets exactly one reply, by the deadline, whatever becomes of the charge.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Call& call, const Processor& processor, const WebhookOptions& options, const Json& body)
      : service_(call.service),
        processor_(processor),
        options_(options),
        reply_(call.reply),
        replies_{processor.reply(body, false), processor.reply(body, true)} {}

  void start(Authorisation request) {
    request_ = std::move(request);
    Charge& charge = request_.charge;
    charge.card = service_.key_of(request_.card);
    request_.card.clear();
    charge.time = service_.config().input.time.zone.at(charge.time.unix_ms);
    // Kept with the charge, so that a second request for the same amount is not taken for a retry.
    set_attribute(charge, "processor_request", fingerprint_of(request_.request + " " + charge.amount.text()));
    service_.check(charge);
    service_.loop().after(options_.deadline_ms, [weak = weak_from_this()] {
      if (const std::shared_ptr<Exchange> self = weak.lock()) self->fall_back("the deadline passed");
    });
    score();
  }

  void fall_back(const std::string& cause) {
    if (approved_) return;
    log_event(Level::kWarning, "webhook_fallback", {{"processor", processor_.name}, {"cause", cause}});
    service_.metrics().count_fallback(processor_.name);
    answer(options_.approve_on_failure);
  }

 private:
  void answer(bool approved) {
    approved_ = approved;
    std::exchange(reply_, {})(replies_.at(approved ? 1 : 0));
  }

  void score() {
    Work work;
    Event& event = work.events.emplace_back();
    event.record.charge = request_.charge;
    event.record.arrived_ms = now_ms();
    event.any_time = true;
    work.done = [self = shared_from_this()](const Work& done) { self->scored(done); };
    service_.submit(std::move(work));
  }

  void scored(const Work& done) {
    if (!done.stored) return fall_back("the service is overloaded, or the store cannot be written");
    const Event& event = done.events.front();
    if (event.status == Event::Status::kConflict) {
      if (std::exchange(incremental_, true)) return fall_back("the request changed between two tries");
      Charge& charge = request_.charge;
      charge.id += ":" + std::string(charge.attribute("processor_request"));
      charge.time = service_.config().input.time.zone.at(request_.requested_ms);
      return score();
    }
    const Decision decision = event.record.answer.decision;
    if (!approved_)
      answer(decision == Decision::kApprove || (decision == Decision::kReview && options_.approve_review));
    if (event.status == Event::Status::kDone && approved_ == (decision == Decision::kDecline)) record_outcome();
  }

  // The memory must know what the processor was told, where that is not what the decision implies.
  void record_outcome() {
    Work work;
    Event& event = work.events.emplace_back();
    event.kind = Event::Kind::kFollowUp;
    event.record.charge.id = request_.charge.id;
    event.follow_up = {.kind = approved_ == true ? FollowUp::Kind::kApproved : FollowUp::Kind::kDeclined,
                       .arrived_ms = now_ms(),
                       .by = std::string(processor_.name)};
    service_.submit(std::move(work));
  }

  Service& service_;
  const Processor& processor_;
  const WebhookOptions& options_;
  Reply reply_;
  std::array<Response, 2> replies_;  // To decline, and to approve.
  Authorisation request_;
  bool incremental_ = false;
  std::optional<bool> approved_;
};

void authorise(Call& call, const Processor& processor, const std::optional<WebhookOptions>& options) {
  if (!options)
    throw Problem(403, fmt::format("this webhook is off until the configuration has a [{}] section", processor.name));
  processor.verify(call.request, webhook_secrets(*options), now_ms(), options->max_age_ms);
  const Json body = call.body();
  const auto exchange = std::make_shared<Exchange>(call, processor, *options, body);
  try {
    std::optional<Authorisation> request = processor.read(call.request, body);
    if (!request) return call.reply(json_response(Json::object()));
    if (call.request.overloaded) return exchange->fall_back("there are too many connections");
    exchange->start(std::move(*request));
  } catch (const InputError& error) {
    exchange->fall_back(error.what());
  }
}

}  // namespace

void post_stripe(Call& call) { authorise(call, kStripe, call.service.config().server.stripe); }

void post_lithic(Call& call) { authorise(call, kLithic, call.service.config().server.lithic); }

}  // namespace precedent
