#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "api/service/fallback_queue.hpp"
#include "api/service/processors/processor.hpp"

namespace precedent {

class Service;

// Decides processors' requests. Each gets one reply by its deadline, whatever becomes of the charge, and its retries
// get the same one. A charge that the store could not take in time is learned, with that reply, as soon as it can. Only
// the loop's thread calls it.
class Authorisations {
 public:
  using Answer = std::function<void(bool approved)>;

  Authorisations(Service& service, const std::filesystem::path& store)
      : service_(service), fallbacks_(service, store) {}

  // Takes up the charges that an earlier process answered and could not store.
  void resume();

  // Throws InputError, without answering, for a charge that the engine must not be given.
  void decide(Authorisation request, const Processor& processor, const WebhookOptions& options, Answer answer);

  // Logs and counts a reply that is the configured one, and returns it.
  bool fall_back(const Processor& processor, const WebhookOptions& options, const std::string& cause);

  FallbackQueue& fallbacks() { return fallbacks_; }

 private:
  struct Exchange;

  void give_up(const std::shared_ptr<Exchange>& exchange, const std::string& cause);
  void reply(Exchange& exchange);
  void remember(const WebhookCharge& answered);

  Service& service_;
  std::unordered_map<std::string, std::shared_ptr<Exchange>> open_;  // By retry key, until they are answered.
  // The latest replies, which a retry gets at once, even while the store is slow or down.
  std::unordered_map<std::string, bool> replies_;
  std::deque<std::string> replies_by_age_;
  FallbackQueue fallbacks_;
};

}  // namespace precedent
