// The part of Service that only a cluster's node has.

#include <nlohmann/json.hpp>

#include "api/input/config/rule_text.hpp"
#include "api/service/commands/rulebooks.hpp"
#include "api/service/http/log.hpp"
#include "api/service/kafka/kafka_log.hpp"
#include "api/service/kafka/membership.hpp"
#include "api/service/kafka/replica_commit.hpp"
#include "api/service/service.hpp"
#include "engine/base/errors.hpp"

namespace precedent {

std::unique_ptr<CommandLog> Service::open_log(const DatabaseOptions& database) {
  stores_.open([&](size_t partition) { return commit_setup(partition, database); });
  if (!config_.kafka.is_on()) return std::make_unique<LocalLog>(*stores_.all().front().commits, effects_);
  return std::make_unique<KafkaLog>(Node{config_, config_.kafka, hashing_key_, effects_, loop_}, stores_,
                                    config_.server.max_queue, [this](size_t partition) { on_heartbeat(partition); });
}

void Service::set_up_replica(size_t partition, GroupCommit::Setup& setup) {
  setup.store.may_be_replica = true;
  // What a power cut takes from a replica, the log gives it again.
  setup.database.sync = false;
  setup.prepare = [this, partition](DiskStore& store, Rulebook& rulebook) {
    open_clusters_rules(partition, store, rulebook);
  };
  setup.before_commit = [&loop = loop_](std::span<const Work> works, DiskStore& store) {
    try {
      record_in_replica(works, store);
    } catch (const InputError&) {
      loop.fail(std::current_exception());
      throw;
    }
  };
}

std::string Service::fingerprint_rules(const std::string& text) {
  return rules_fingerprint(storable_rules(text, config_.store.hashed, keyed_));
}

// A node's own files count only when it is told to reload, or all would change at each restart of one.
void Service::open_clusters_rules(size_t partition, DiskStore& store, Rulebook& rulebook) {
  const Partition own{partition, config_.kafka.partitions};
  check_node_store(store, shared_settings(config_, config_.kafka), own, partition_folder(paths_.store, own));
  own_files_.rules = fingerprint_rules(config_.text);
  const RulebookChange change{RulebookSource::of(store.database()).value_or(own_files_.source),
                              latest_rule_version(store.database())};
  rulebook = load_rulebook(change, config_, hashing_key_);
  take_rulebook(rulebook, change);
}

void Service::on_heartbeat(size_t partition) {
  if (!has_rulebook()) {
    if (!changes_.empty()) return;
    Change first{"rules",   "configuration",  "", config_.text, [](const Response& /*logged*/) {},
                 rulebook_, own_files_.source};
    first.gives_all = first.is_first = true;
    return queue_change(std::move(first));
  }
  fill_counters(partition);
  if (std::exchange(has_compared_files_, true)) return;
  const std::vector<std::string> unused = files_not_in_force();
  if (unused.empty()) return;
  log_event(Level::kWarning, "files_not_in_force",
            {{"differing", unused}, {"remedy", "POST /v1/reload?all=true to this node puts its own in force on all"}});
}

std::vector<std::string> Service::files_not_in_force() const {
  std::vector<std::string> parts = differing_parts(own_files_.source, source_);
  if (!paths_.config.empty() && own_files_.rules != rule_version_.file) parts.emplace_back("rules");
  return parts;
}

void Service::note_own_files(const RulebookChange& in_force) {
  for (const auto& [change, files] : offered_) {
    if (change->source.revision == in_force.source.revision &&
        differing_parts(change->source, in_force.source).empty() && change->rules.text == in_force.rules.text)
      own_files_ = files;
  }
  std::erase_if(offered_, [&](const auto& offer) { return offer.first->source.revision <= in_force.source.revision; });
}

// Reloading every node, as for new keys, must not bring back the old files of those that were not updated.
RulebookChange Service::choose_for_cluster(const Change& change) {
  RulebookChange next{source_, rule_version_};
  if (change.loaded)
    next.source = change.gives_all ? change.source : with_changes(source_, own_files_.source, change.source);
  next.source.revision = source_.revision + 1;
  if (Rulebook unused; !change.loaded || change.gives_all || fingerprint_rules(change.text) != own_files_.rules)
    next.rules = choose_rules(change, unused);
  return next;
}

}  // namespace precedent
