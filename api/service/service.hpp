#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "api/config/config.hpp"
#include "api/http/keyring.hpp"
#include "api/http/message.hpp"
#include "api/service/lane.hpp"
#include "api/service/metrics.hpp"
#include "api/service/writer.hpp"
#include "api/text/embedding_stage.hpp"

namespace precedent {

// Everything behind the routes: the store, the rulebook, the keys, and the threads that work on them. Only the loop's
// thread calls it, and every callback comes back on that thread.
class Service {
 public:
  struct Paths {
    std::filesystem::path store;
    std::filesystem::path config{};
    std::filesystem::path model{};
    std::filesystem::path shadow{};
  };

  Service(Config config, Paths paths, Loop& loop, const DatabaseOptions& database = {});

  const Config& config() const { return config_; }
  const Rulebook& rulebook() const { return rulebook_; }
  const Keyring& keyring() const { return keyring_; }
  const StoreWriter& writer() const { return writer_; }
  Metrics& metrics() { return metrics_; }
  Loop& loop() const { return loop_; }

  CardKey key_of(std::string_view card) { return CardKey::of(card, keyed_); }
  // Throws FieldError for a charge that the engine must not be given.
  void check(const Charge& charge) const;

  // Queues work. `work.done` is always called, perhaps before this returns, and `work.stored` says how it went.
  void submit(Work work);
  // Replies with what `read` makes of the store, off the loop's thread. It may throw whatever makes a Problem.
  void read(std::function<Response(Database&)> read, Reply reply);
  // Reads the models, the rules and the keys again. If anything is wrong with one, all stay as they were.
  void reload(const std::string& by, Reply reply);

 private:
  void enqueue(Work work);
  void adopt(const Rulebook& rulebook, const Keyring& keyring, const std::string& by, const Reply& reply);
  void purge_later();
  void purge();

  Config config_;
  Paths paths_;
  Loop& loop_;
  Rulebook rulebook_;
  Secrets secrets_;
  std::string hashing_key_;
  Hmac keyed_{hashing_key_};
  StoreFolder folder_;
  Keyring keyring_;
  Encoder encoder_;
  Metrics metrics_;
  EmbeddingStage embedding_;
  StoreWriter writer_;
  Lane reading_{"reading", 2, 64};
  Lane reloading_{"reloading", 1, 4};
  Lane purging_{"purging", 1, 1};
  Lane embedding_lane_;
};

// The reply to work that was not stored.
Problem unavailable();

}  // namespace precedent
