#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>

#include "api/input/embedders/embedding_stage.hpp"
#include "api/input/fields/list_values.hpp"
#include "api/service/authorisations.hpp"
#include "api/service/commands/dispatcher.hpp"
#include "api/service/http/keyring.hpp"
#include "api/service/http/loop.hpp"
#include "api/service/http/message.hpp"
#include "api/service/kafka/held_stores.hpp"
#include "api/service/metrics.hpp"
#include "api/service/service_config.hpp"
#include "engine/base/thread_pool.hpp"
#include "store/disk/rule_versions.hpp"
#include "store/group_commit.hpp"

namespace precedent {

// Everything behind the routes: the store, the rulebook, the keys, and the threads that work on them. Only the loop's
// thread calls it, and every callback comes back on that thread. The pools' threads use only `config_`, `paths_`,
// `secrets_`, `hashing_key_` and `certificate_`, which never change, and the stores' commits, `embedding_` and
// `loop_.post`, which are thread-safe.
class Service {
 public:
  struct Paths {
    std::filesystem::path store;
    std::filesystem::path config{};
    std::filesystem::path model{};
    std::filesystem::path shadow{};
  };

  Service(ServiceConfig config, Paths paths, Loop& loop, const DatabaseOptions& database = {});

  // Stops any purge, and finishes what is queued.
  ~Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  const ServiceConfig& config() const { return config_; }
  const Rulebook& rulebook() const { return rulebook_; }
  const RuleVersion& rule_version() const { return rule_version_; }
  const Keyring& keyring() const { return keyring_; }
  Encoder& encoder() { return encoder_; }
  const HeldStores& stores() const { return stores_; }
  CommandLog& log() { return *log_; }
  // Whether it takes requests now.
  bool is_ready() const { return has_rulebook() && log_->is_ready() && stores_.figures().ready; }
  Metrics& metrics() { return metrics_; }
  Loop& loop() const { return loop_; }

  Authorisations& authorisations() { return authorisations_; }

  // Throws FieldError.
  CardKeys keys_of(std::string_view card, const std::string& field);
  std::string masked_id(std::string_view id);

  // Hashes a charge's card, takes the card's number out of the rest, and adds it to the command. Throws FieldError for
  // a charge that the engine must not be given.
  Event& admit(Charge charge, std::string_view card, Command& command);

  // Adds a label or an outcome to the command, for the charge with this id or with a clearing of this id.
  void admit(const std::string& id, bool names_clearing, FollowUp follow_up, Command& command);
  // As `list_change`.
  ListChange admit(const List& list, std::span<const std::string> written, ListEntry entry) {
    return list_change(list, written, std::move(entry), config_.store.hashed, keyed_);
  }

  // As `CommandLog::append`, once the charges have their embeddings.
  void submit(Command command, Done done);
  // Tells `then` once the first store has all that any node has acknowledged, or that it could not be sure of that.
  void catch_up(std::function<void(bool)> then);
  // Replies with what `read` makes of the first store, off the loop's thread. It may throw whatever makes a Problem.
  void read(std::function<Response(Database&)> read, Reply reply) {
    read_from(*stores_.first().commits, std::move(read), std::move(reply));
  }
  // Has a partition answer one of queries.hpp, here or on another node. The first store must have caught up.
  void ask(size_t partition, const Json& query, std::function<void(Json)> then);
  // Reads the models, the rules and the keys again. If anything is wrong with one, all stay as they were. The
  // reply names the changes that need a restart, and the attributes in rules that no charge has had.
  // A node gives its cluster only what has changed in its files since it last read them, unless it is told to give all.
  void reload(const std::string& by, bool gives_all, Reply reply);

  // Puts other rules, counters and lists in force. They stay so until the configuration's own are edited.
  void replace_rules(std::string text, const std::string& by, const std::string& note, Reply reply);
  void roll_back_rules(uint64_t version, const std::string& by, const std::string& note, Reply reply);

 private:
  // A new rulebook, on its way.
  struct Change {
    std::string action;
    std::string by;
    std::string note;
    std::string text;  // A configuration's, or only its rules.
    Reply reply;
    // For a reload.
    std::optional<Rulebook> loaded{};
    RulebookSource source{};
    std::optional<Keyring> keyring{};
    std::vector<std::string> need_restart{};
    bool gives_all = false;
    bool is_first = false;  // Of a cluster. It is dropped if another node's comes before it.
  };

  struct OwnFiles {
    RulebookSource source;
    std::string rules{};  // A fingerprint.
  };

  // A cluster has none until one of its nodes has put its own in the log.
  bool has_rulebook() const { return !config_.kafka.is_on() || source_.revision > 0; }
  GroupCommit::Setup commit_setup(size_t partition, DatabaseOptions database);
  void read_from(const GroupCommit& store, std::function<Response(Database&)> read, Reply reply);
  void answer_here(const GroupCommit& store, Json query, std::function<void(Json)> then);
  void enqueue(Command command, Done done);

  // In service_rules.cpp.
  static RulebookSource read_source(const Paths& paths, const ServiceConfig& config);
  static std::string certificate_of(const ServerOptions& options);
  RuleVersion choose_rules(const Change& change, Rulebook& rulebook);
  Json describe_rules(const RuleVersion& next) const;
  void open_rules(DiskStore& store, Rulebook& rulebook);

  void take_rulebook(const Rulebook& rulebook, const RulebookChange& change);
  void queue_change(Change change);
  void adopt_next();
  void finish_change(const Response& response);
  void fill_counters();
  void fill_counters(size_t partition);
  std::set<std::string> unseen_attributes(const Policy& policy) const;

  // In service_cluster.cpp.
  std::unique_ptr<CommandLog> open_log(const DatabaseOptions& database);
  void set_up_replica(size_t partition, GroupCommit::Setup& setup);
  void open_clusters_rules(size_t partition, DiskStore& store, Rulebook& rulebook);
  void on_heartbeat(size_t partition);
  std::string fingerprint_rules(const std::string& text);
  std::vector<std::string> files_not_in_force() const;
  void note_own_files(const RulebookChange& in_force);
  RulebookChange choose_for_cluster(const Change& change);

  void drop_lapsed(size_t partition, size_t left);

  void purge_later();
  void purge(GroupCommit& commits) const;

  ServiceConfig config_;
  Paths paths_;
  Loop& loop_;
  RulebookSource source_;
  // What a node last gave its cluster, or started with. The cluster may have replaced it since.
  OwnFiles own_files_{source_};
  // Reloads that are in the log, or may be: one that got a 503 can still take effect.
  std::vector<std::pair<std::shared_ptr<const RulebookChange>, OwnFiles>> offered_;
  bool has_compared_files_ = false;
  Rulebook rulebook_;
  Secrets secrets_;
  std::string hashing_key_;
  Hmac keyed_{hashing_key_};
  HeldStores stores_;
  const bool has_old_cards_ = stores_.first().folder.marker().has_old_cards;
  Keyring keyring_;
  Encoder encoder_;
  std::string certificate_;  // A fingerprint of the one in use.
  std::set<std::string, std::less<>> seen_attributes_;
  RuleVersion rule_version_;
  std::deque<Change> changes_;  // One at a time, so that each version follows the last. The first is under way.
  std::set<size_t> filling_;    // The partitions with a step under way.
  Metrics metrics_;
  Authorisations authorisations_{*this, paths_.store};
  EmbeddingStage embedding_;
  const Effects effects_;
  std::unique_ptr<CommandLog> log_;
  Dispatcher dispatcher_{*log_, loop_, config_.kafka.partitions, config_.kafka.timeout_ms,
                         [this](std::span<CardKey> cards) { stores_.find_owners(cards); }};
  std::stop_source stopping_;
  ThreadPool reading_{"reading", 2, 64 * stores_.all().size()};
  ThreadPool reloading_{"reloading", 1, 4};
  ThreadPool purging_{"purging", 1, 1};
  ThreadPool embedding_pool_;
};

Problem unavailable();
// The reply to work that was not stored.
Problem not_stored(const Work& work);

}  // namespace precedent
