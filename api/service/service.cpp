#include "api/service/service.hpp"

#include <chrono>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"
#include "api/input/fields/values.hpp"
#include "api/service/commands/rulebooks.hpp"
#include "api/service/forms/queries.hpp"
#include "api/service/http/log.hpp"
#include "api/service/kafka/membership.hpp"
#include "engine/base/errors.hpp"
#include "engine/charge/redaction.hpp"
#include "engine/charge/spelling.hpp"
#include "store/maintenance/purge.hpp"

namespace precedent {
namespace {

constexpr size_t kEmbeddingThreads = 4;
constexpr size_t kMaxEmbeddingsWaiting = 64;

std::string hashing_key_for(const std::filesystem::path& store, const Secrets& secrets, const KafkaOptions& kafka) {
  check_layout(store, kafka);
  return kafka.is_on() ? cluster_hashing_key(store, secrets, kafka)
                       : find_hashing_key(store, secrets).value_or(random_secret());
}

DatabaseOptions logging_damage(DatabaseOptions options, bool is_replica) {
  options.on_damage = [is_replica](const std::string& cause) {
    log_event(
        Level::kError, "store_damaged",
        {{"cause", cause},
         {"remedy", is_replica ? "start this node from a snapshot" : "stop the service, and run precedent salvage"}});
  };
  return options;
}

// Those that a partition has made so far may tell of an erased card, so they must be deleted before its files are
// purged. False if that is left to the next round.
bool await_shared_changes(const GroupCommit& commits, const std::stop_token& stop) {
  constexpr int kMostPauses = 100;
  const uint64_t shared = commits.figures().shared;
  for (int pauses = 0; shared > 0 && ReplicaState::of(*commits.view()).value_or(ReplicaState()).shared_first < shared;
       ++pauses) {
    if (pauses == kMostPauses || stop.stop_requested()) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

void log_notice(GroupCommit::Notice notice, const std::string& cause) {
  switch (notice) {
    case GroupCommit::Notice::kUpgrading:
      return log_event(Level::kInfo, "store_upgrading", {{"format", kStoreFormat}});
    case GroupCommit::Notice::kFailed:
      return log_event(Level::kError, "store_failed", {{"cause", cause}});
    case GroupCommit::Notice::kStillDown:
      return log_event(Level::kWarning, "store_still_down", {{"cause", cause}});
    case GroupCommit::Notice::kRecovered:
      return log_event(Level::kInfo, "store_recovered", Json::object());
  }
}

}  // namespace

Problem unavailable() {
  return {503,
          "the service is overloaded, or its store or its log cannot be written. Nothing was acknowledged: send the "
          "request again"};
}

Problem not_stored(const Work& work) { return work.refusal.empty() ? unavailable() : Problem(413, work.refusal); }

Service::Service(ServiceConfig config, Paths paths, Loop& loop, const DatabaseOptions& database)
    : config_(std::move(config)),
      paths_(std::move(paths)),
      loop_(loop),
      source_(read_source(paths_, config_)),
      rulebook_(load_rulebook(source_, config_)),
      secrets_(paths_.store, config_.secrets),
      hashing_key_(hashing_key_for(paths_.store, secrets_, config_.kafka)),
      stores_(paths_.store, config_.kafka, config_.settings.encoder.fingerprint(), hashing_key_, secrets_),
      keyring_(secrets_),
      encoder_(config_.settings.encoder),
      certificate_(certificate_of(config_.server)),
      embedding_(config_.settings.encoder, config_.embedder),
      effects_{[this](const Rulebook& rulebook, const RulebookChange& change) { take_rulebook(rulebook, change); },
               [this] { authorisations_.fallbacks().drop_erased(); },
               [this](size_t partition, const std::string& query, const std::function<void(std::string)>& answer) {
                 answer_here(*stores_.find(partition), query_from_bytes(query),
                             [answer](const Json& found) { answer(query_to_bytes(found)); });
               }},
      log_(open_log(database)),
      embedding_pool_("embedding", embedding_.is_needed() ? kEmbeddingThreads : 0, kMaxEmbeddingsWaiting) {
  fill_counters();
  authorisations_.resume();
  loop_.post([this] { purge_later(); });
}

GroupCommit::Setup Service::commit_setup(size_t partition, DatabaseOptions database) {
  const bool is_replica = config_.kafka.is_on();
  GroupCommit::Setup setup{config_.settings,
                           rulebook_,
                           config_.store,
                           logging_damage(std::move(database), is_replica),
                           config_.server.max_queue,
                           [this](std::function<void()> job) { loop_.post(std::move(job)); },
                           log_notice,
                           [this](DiskStore& store, Rulebook& rulebook) { open_rules(store, rulebook); }};
  if (is_replica) set_up_replica(partition, setup);
  return setup;
}

Service::~Service() {
  stopping_.request_stop();
  for (const HeldStore& store : stores_.all()) {
    try {
      store.commits->view()->stop_purging();
    } catch (const StoreError&) {  // It is down, and so is any purge.
    }
  }
}

CardKeys Service::keys_of(std::string_view card, const std::string& field) {
  return {CardKey::of_exactly(read_card(card, field), keyed_),
          has_old_cards_ ? possible_keys(card, keyed_) : std::vector<CardKey>()};
}

std::string Service::masked_id(std::string_view id) { return precedent::masked_id(id, keyed_); }

Event& Service::admit(Charge charge, std::string_view card, Command& command) {
  constexpr size_t kMostAttributeNames = 4096;
  CardKeys keys = keys_of(card, "card");
  refuse_future(charge.time.unix_ms, now_ms(), "time");
  charge.card = keys.standard;
  const std::string id = has_old_cards_ ? charge.id : "";
  hash_attributes(charge, config_.store.hashed, keyed_);
  redact(charge, standard_card(card), keyed_);
  encoder_.check(charge);
  for (const auto& [name, value] : charge.attributes) {
    if (seen_attributes_.size() < kMostAttributeNames) seen_attributes_.insert(name);
  }
  if (has_old_cards_) command.old_names.push_back({std::move(keys.possible), id == charge.id ? "" : id});
  Event& event = command.events.emplace_back();
  event.record.charge = std::move(charge);
  event.record.arrived_ms = now_ms();
  return event;
}

void Service::admit(const std::string& id, bool names_clearing, FollowUp follow_up, Command& command) {
  Event& event = command.events.emplace_back();
  event.kind = Event::Kind::kFollowUp;
  event.names_clearing = names_clearing;
  event.record.charge.id = names_clearing ? id_without_numbers(id, keyed_) : id;
  event.masked_id = masked_id(event.record.charge.id);
  event.record.arrived_ms = now_ms();
  event.wait_until_ms = event.record.arrived_ms + config_.server.wait_ms;
  if (!follow_up.has_own_time) follow_up.arrived_ms = event.record.arrived_ms;
  follow_up.id = id_without_numbers(follow_up.id, keyed_);
  event.follow_up = std::move(follow_up);
}

void Service::enqueue(Command command, Done done) {
  if (!has_rulebook() && command.task != Command::Task::kRulebook) return refuse_command(done);
  command.time_ms = now_ms();
  for (Event& event : command.events) {
    if (event.kind == Event::Kind::kCharge) event.masked_id = masked_id(event.record.charge.id);
  }
  dispatcher_.submit(std::move(command), [this, done = std::move(done)](Work& finished) {
    for (const Event& event : finished.events) {
      if (finished.stored && event.kind == Event::Kind::kCharge && event.status == Event::Status::kDone)
        metrics_.count_answer(event.record.answer);
    }
    done(finished);
  });
}

void Service::submit(Command command, Done done) {
  if (!embedding_.is_needed() || command.events.empty() || !command.events.front().is_scored())
    return enqueue(std::move(command), std::move(done));
  // The embeddings and the deadline race. The loser finds the command gone, though a late embedding still fills the
  // cache.
  auto texts = std::make_shared<std::vector<Event>>(command.events);
  auto waiting =
      std::make_shared<std::optional<std::pair<Command, Done>>>(std::pair(std::move(command), std::move(done)));
  const auto go = [this, waiting](std::vector<Event>* embedded) {
    auto taken = std::exchange(*waiting, std::nullopt);
    if (!taken) return;
    if (embedded != nullptr) taken->first.events = std::move(*embedded);
    enqueue(std::move(taken->first), std::move(taken->second));
  };
  const bool started = embedding_pool_.offer([this, texts, go] {
    try {
      embedding_.attach(*texts, RetryPolicy::kOneTry);
    } catch (const std::exception& error) {
      log_event(Level::kWarning, "embedder_failed", {{"cause", error.what()}});
    }
    loop_.post([texts, go] { go(texts.get()); });
  });
  if (!started) return go(nullptr);
  loop_.after(config_.embedder.deadline_ms, [go] { go(nullptr); });
}

void Service::catch_up(std::function<void(bool)> then) {
  log_->catch_up(stores_.first().partition, [then = std::move(then)](const Work& work) { then(work.stored); });
}

void Service::ask(size_t partition, const Json& query, std::function<void(Json)> then) {
  const GroupCommit* store = stores_.find(partition);
  if (partition == stores_.first().partition) return answer_here(*store, query, std::move(then));
  const Done done = [this, store, query, then = std::move(then)](const Work& work) {
    if (!work.stored) return then(failed_query(unavailable()));
    store == nullptr ? then(query_from_bytes(work.answer)) : answer_here(*store, query, then);
  };
  store == nullptr ? log_->ask(partition, query_to_bytes(query), done) : log_->catch_up(partition, done);
}

void Service::answer_here(const GroupCommit& store, Json query, std::function<void(Json)> then) {
  auto answer = std::make_shared<Json>(failed_query(unavailable()));
  const auto read = [answer, query = std::move(query)](Database& database) {
    *answer = answer_query(database, query);
    return Response();
  };
  read_from(store, read,
            [answer, then = std::move(then)](const Response& /*in the answer*/) { then(std::move(*answer)); });
}

void Service::read_from(const GroupCommit& store, std::function<Response(Database&)> read, Reply reply) {
  // Shared, so that only the loop's thread ever lets go of the connection.
  auto kept = std::make_shared<Reply>(std::move(reply));
  const bool started = reading_.offer([this, &store, read = std::move(read), kept]() mutable {
    Response response;
    try {
      response = read(*store.view());
    } catch (...) {
      response = Problem::from_current_exception().response();
    }
    loop_.post([kept = std::move(kept), response = std::move(response)] { std::exchange(*kept, {})(response); });
  });
  if (!started) (*kept)(unavailable().response());
}

// A few at a time, so that no charge waits for it.
void Service::drop_lapsed(size_t partition, size_t left) {
  if (left == 0) return;
  log_->append(partition, {.task = Command::Task::kDropLapsed, .time_ms = now_ms()},
               [this, partition, left](const Work& done) {
                 drop_lapsed(partition, done.stored ? left - std::min(left, Command::kLapsedAtOnce) : 0);
               });
}

void Service::purge_later() {
  for (const HeldStore& store : stores_.all()) drop_lapsed(store.partition, store.commits->figures().waiting);
  // One may be waiting already, and will do.
  static_cast<void>(purging_.offer([this] {
    for (HeldStore& store : stores_.all()) purge(*store.commits);
  }));
  loop_.after(config_.server.purge_ms, [this] { purge_later(); });
}

void Service::purge(GroupCommit& commits) const {
  try {
    std::vector<std::string> unpurged = unpurged_erasures(*commits.view());
    if (unpurged.empty() || !await_shared_changes(commits, stopping_.get_token()) ||
        !purge_files(*commits.view(), unpurged))
      return;
    log_event(Level::kInfo, "purged", {{"erasures", unpurged.size()}});
    // Each node purges its own files, so this is no command.
    Work work;
    work.task = [done = std::move(unpurged)](Work& /*own*/, DiskStore& store, Engine& /*engine*/) {
      for (const std::string& key : done) store.database().erase(key);
    };
    // If this is refused, the next round purges them again.
    static_cast<void>(commits.offer(work));
  } catch (const std::exception& error) {
    log_event(Level::kWarning, "purge_failed", {{"cause", error.what()}});
  }
}

}  // namespace precedent
