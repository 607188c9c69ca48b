#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "api/config/config.hpp"
#include "api/processors/processor.hpp"
#include "api/service/writer.hpp"

namespace precedent {

class Service;

// Decides processors' requests. Each gets one reply by its deadline, whatever becomes of the charge, and its retries
// get the same one. A charge that the store could not take in time is learned, with that reply, as soon as it can. Only
// the loop's thread calls it.
class Authorisations {
 public:
  using Answer = std::function<void(bool approved)>;

  explicit Authorisations(Service& service) : service_(service) {}

  // Throws InputError, without answering, for a charge that the engine must not be given.
  void decide(Authorisation request, const Processor& processor, const WebhookOptions& options, Answer answer);

  // Logs and counts a reply that is the configured one, and returns it.
  bool fall_back(const Processor& processor, const WebhookOptions& options, const std::string& cause);

  // Charges that were answered and are not yet stored.
  size_t unlearned() const { return unlearned_.size() + learning_; }
  void forget(const CardKey& card);

  // For when the service stops: offers them all to the store, however full its queue.
  void flush();

 private:
  struct Exchange;

  Work work_for(const std::shared_ptr<Exchange>& exchange) const;
  void reply(Exchange& exchange, bool approved);
  void give_up(const std::shared_ptr<Exchange>& exchange, const std::string& cause);
  void learn_next();

  Service& service_;
  std::unordered_map<std::string, std::shared_ptr<Exchange>> open_;  // By key, until they are answered.
  // The latest replies, which a retry gets at once, even while the store is slow or down.
  std::unordered_map<std::string, bool> replies_;
  std::deque<std::string> replies_by_age_;
  std::deque<std::shared_ptr<Exchange>> unlearned_;
  size_t learning_ = 0;
  bool retry_is_set_ = false;
};

}  // namespace precedent
