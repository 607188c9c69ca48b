#include "api/service/service.hpp"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>
#include "api/fields/clock.hpp"
#include "api/files/model_file.hpp"
#include "api/http/log.hpp"
#include "engine/base/errors.hpp"
#include "store/care/erasure.hpp"
#include "store/disk/audit.hpp"

namespace precedent {
namespace {

constexpr size_t kEmbeddingThreads = 4;
constexpr size_t kMaxEmbeddingsWaiting = 64;

Rulebook load_rulebook(const Service::Paths& paths, Config& config) {
  Rulebook rulebook{load_model(paths.model, config.settings), nullptr, config.policy};
  if (paths.shadow.empty()) return rulebook;
  Settings shadowed = config.settings;
  rulebook.shadow = load_model(paths.shadow, shadowed);
  if (shadowed.fingerprint() != config.settings.fingerprint()) {
    throw InputError("the shadow model centres text on other means than the model. Calibrate it with --means-from");
  }
  return rulebook;
}

std::string hashing_key_for(const std::filesystem::path& store, const Secrets& secrets) {
  return find_hashing_key(store, secrets).value_or(random_secret());
}

}  // namespace

Problem unavailable() {
  return {503,
          "the service is overloaded or its store cannot be written. Nothing was acknowledged: send the request again"};
}

Service::Service(Config config, Paths paths, Loop& loop, const DatabaseOptions& database)
    : config_(std::move(config)),
      paths_(std::move(paths)),
      loop_(loop),
      rulebook_(load_rulebook(paths_, config_)),
      secrets_(paths_.store, config_.secrets),
      hashing_key_(hashing_key_for(paths_.store, secrets_)),
      folder_(paths_.store, config_.settings.encoder.fingerprint(), hashing_key_, secrets_),
      keyring_(secrets_),
      encoder_(config_.settings.encoder),
      embedding_(config_.settings.encoder, config_.embedder),
      writer_(folder_, {config_.settings, rulebook_, config_.store, database, config_.server.max_queue}, loop),
      embedding_lane_("embedding", embedding_.is_needed() ? kEmbeddingThreads : 0, kMaxEmbeddingsWaiting) {
  loop_.post([this] { purge_later(); });
}

void Service::check(const Charge& charge) const {
  refuse_future(charge.time.unix_ms, now_ms(), "time");
  encoder_.check(charge);
}

void Service::enqueue(Work work) {
  work.done = [this, done = std::move(work.done)](Work& finished) {
    for (const Event& event : finished.events) {
      if (finished.stored && event.kind == Event::Kind::kCharge && event.status == Event::Status::kDone)
        metrics_.count_answer(event.record.answer);
    }
    if (done) done(finished);
  };
  if (!writer_.offer(work)) work.done(work);
}

void Service::submit(Work work) {
  if (!embedding_.is_needed() || work.events.empty() || work.events.front().kind == Event::Kind::kFollowUp)
    return enqueue(std::move(work));
  // The embeddings and the deadline race. The loser finds the work gone, though a late embedding still fills the cache.
  auto texts = std::make_shared<std::vector<Event>>(work.events);
  auto waiting = std::make_shared<std::optional<Work>>(std::move(work));
  const auto go = [this, waiting](std::vector<Event>* embedded) {
    std::optional<Work> taken = std::exchange(*waiting, std::nullopt);
    if (!taken) return;
    if (embedded != nullptr) taken->events = std::move(*embedded);
    enqueue(std::move(*taken));
  };
  const bool started = embedding_lane_.offer([this, texts, go] {
    try {
      embedding_.attach(*texts, Patience::kOneTry);
    } catch (const std::exception& error) {
      log_event(Level::kWarning, "embedder_failed", {{"cause", error.what()}});
    }
    loop_.post([texts, go] { go(texts.get()); });
  });
  if (!started) return go(nullptr);
  loop_.after(config_.embedder.deadline_ms, [go] { go(nullptr); });
}

void Service::read(std::function<Response(Database&)> read, Reply reply) {
  // Shared, so that only the loop's thread ever lets go of the connection.
  auto kept = std::make_shared<Reply>(std::move(reply));
  const bool started = reading_.offer([this, read = std::move(read), kept]() mutable {
    Response response;
    try {
      response = read(*writer_.view());
    } catch (...) {
      response = Problem::from_current_exception().response();
    }
    loop_.post([kept = std::move(kept), response = std::move(response)] { std::exchange(*kept, {})(response); });
  });
  if (!started) (*kept)(unavailable().response());
}

void Service::reload(const std::string& by, Reply reply) {
  auto kept = std::make_shared<Reply>(std::move(reply));
  const bool started = reloading_.offer([this, by, kept] {
    try {
      Config fresh = load_config(paths_.config);
      const Rulebook rulebook = load_rulebook(paths_, fresh);
      if (fresh.settings.fingerprint() != config_.settings.fingerprint()) {
        throw InputError(
            "the encoder, or the [memory] or [score] settings, differ from those in use, and need a restart");
      }
      loop_.post([this, rulebook, keyring = Keyring(secrets_), by, kept] {
        adopt(rulebook, keyring, by, std::exchange(*kept, {}));
      });
    } catch (const std::exception& error) {
      log_event(Level::kError, "reload_refused", {{"by", by}, {"cause", error.what()}});
      loop_.post([this, kept, cause = std::string(error.what())] {
        metrics_.count_reload(false);
        std::exchange(*kept, {})(Problem(409, "nothing was reloaded: " + cause).response());
      });
    }
  });
  if (!started) (*kept)(unavailable().response());
}

void Service::adopt(const Rulebook& rulebook, const Keyring& keyring, const std::string& by, const Reply& reply) {
  const Json loaded{{"model", rulebook.model->id},
                    {"shadow", rulebook.shadow ? Json(rulebook.shadow->id) : Json()},
                    {"rules", rulebook.policy.rules.size()}};
  Work work;
  work.task = [=](DiskStore& store, Engine& engine) {
    append_audit(store.database(), {now_ms(), by, "reload", loaded.dump()});
    engine.set_rulebook(rulebook);
  };
  work.done = [=, this](const Work& finished) {
    metrics_.count_reload(finished.stored);
    if (!finished.stored) {
      log_event(Level::kError, "reload_refused", {{"by", by}, {"cause", "the store could not record it"}});
      return reply(unavailable().response());
    }
    rulebook_ = rulebook;
    keyring_ = keyring;
    log_event(Level::kInfo, "reloaded", {{"by", by}, {"loaded", loaded}});
    reply(json_response(loaded));
  };
  enqueue(std::move(work));
}

void Service::purge_later() {
  // One may be waiting already, and will do.
  static_cast<void>(purging_.offer([this] { purge(); }));
  loop_.after(config_.server.purge_ms, [this] { purge_later(); });
}

void Service::purge() {
  try {
    const std::unique_ptr<Database> view = writer_.view();
    std::vector<std::string> unpurged = unpurged_erasures(*view);
    if (unpurged.empty()) return;
    purge_files(*view, unpurged);
    log_event(Level::kInfo, "purged", {{"erasures", unpurged.size()}});
    Work work;
    work.task = [done = std::move(unpurged)](DiskStore& store, Engine& /*engine*/) {
      for (const std::string& key : done) store.database().erase(key);
    };
    // If this is refused, the next round purges them again.
    static_cast<void>(writer_.offer(work));
  } catch (const std::exception& error) {
    log_event(Level::kWarning, "purge_failed", {{"cause", error.what()}});
  }
}

}  // namespace precedent
