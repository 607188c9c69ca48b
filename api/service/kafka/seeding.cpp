#include "api/service/kafka/seeding.hpp"

#include <array>
#include <deque>
#include <vector>

#include <fmt/format.h>

#include "api/input/config/rule_text.hpp"
#include "api/service/commands/rulebooks.hpp"
#include "api/service/kafka/cipher.hpp"
#include "api/service/kafka/held_stores.hpp"
#include "api/service/kafka/log_format.hpp"
#include "api/service/kafka/log_start.hpp"
#include "api/service/kafka/partition_reader.hpp"
#include "api/service/kafka/snapshots.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/disk/audit.hpp"
#include "store/disk/fallback_journal.hpp"
#include "store/disk/journal.hpp"
#include "store/query/progress.hpp"
#include "store/rebuild/copy.hpp"
#include "store/rebuild/repartition.hpp"

namespace precedent {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFirstData = "data-1";

StoreOptions for_replica(StoreOptions options) {
  options.may_be_replica = true;
  return options;
}

StoreFolder take_for_seeding(const fs::path& store, const Config& config, const KafkaOptions& options) {
  Marker::read(store).check_encoder(store, config.settings.encoder.fingerprint());
  StoreFolder folder(store, find_hashing_key(store, Secrets(store, config.secrets)).value_or(""));
  // A folder that cannot be written is found out before the log is started.
  if (!options.snapshots.empty()) {
    const DraftFolder trial(options.snapshots / options.topic / "0");
  }
  return folder;
}

// Starts the log, once `make_replicas` has given the stores their state.
void start_seeded_log(const std::string& hashing_key, const Config& config, const KafkaOptions& options,
                      FunctionRef<void(const ReplicaState&)> make_replicas) {
  Encrypter encrypter(hashing_key);
  const ReplicaState state{encrypter.node(), shared_settings(config, options)};
  const KafkaClient client(options, PartitionReader::properties());
  check_log_topic(client, options, find_or_create_log(client, options));
  const std::string taken = fmt::format(
      "the topic {} already has records. Name a new one, and start no node before this ends", options.topic);
  for (size_t partition = 0; partition < options.partitions; ++partition) {
    if (bounds_of(client, options.topic, partition).end > 0) throw InputError(taken);
  }
  make_replicas(state);
  const std::string_view record = encrypter.encrypt(LogStart{true, state.settings}.record(state.cluster));
  start_log(client, options, record);
  const KafkaMessage first = PartitionReader(client, options.topic, 0, 0).next(client.timeout_ms());
  if (!first) client.check(RD_KAFKA_RESP_ERR__TIMED_OUT, "read the log");
  if (payload_of(*first) != record) throw InputError(taken);
}

// Gives a database that `repartition` built its marker and its line in the audit log.
void make_store(const fs::path& store, Marker marker, const AuditEntry& entry, const ReplicaState* state) {
  marker.data = kFirstData;
  marker.has_old_cards = false;
  marker.write(store);
  Database database(store / kFirstData, Database::Mode::kWrite);
  if (state != nullptr) state->save(database);
  append_audit(database, entry);
  database.commit();
}

ReplicaState state_to_detach(const Database& database, const fs::path& store, bool discards_answers) {
  const std::optional<ReplicaState> state = ReplicaState::of(database);
  if (!state) throw InputError(fmt::format("the store {} is not a replica", store.string()));
  if (state->outbox_next == state->outbox_published || discards_answers) return *state;
  throw InputError(fmt::format(
      "the store {} has {} that may not have reached the topic {}. Serve it until precedent_answers_unpublished is 0, "
      "or give --discard-answers",
      store.string(), counted(state->outbox_next - state->outbox_published, "answer"), state->answers_topic));
}

// A copy that has shared less than another has received of it lacks answered events.
void refuse_stale(std::span<Database* const> partitions, const fs::path& folder) {
  std::vector<uint64_t> shared;
  for (const Database* partition : partitions) shared.push_back(read_progress(*partition).shared);
  for (const Database* partition : partitions) {
    const std::vector<uint64_t> received = ReplicaState::of(*partition).value_or(ReplicaState()).received;
    for (size_t index = 0; index < received.size(); ++index) {
      if (received[index] <= shared.at(index)) continue;
      throw InputError(
          fmt::format("{} is behind: other partitions have heard of later events than it has. Take the copy that is "
                      "furthest on, or serve it until it has caught up",
                      partition_folder(folder, {index, shared.size()}).string()));
    }
  }
}

}  // namespace

std::optional<fs::path> seed_cluster(const fs::path& store, const Config& config, const KafkaOptions& options) {
  StoreFolder folder = take_for_seeding(store, config, options);
  {
    DiskStore disk(folder, for_replica(config.store));
    // One that has applied nothing is from a seeding that did not finish.
    if (ReplicaState::of(disk.database()).value_or(ReplicaState()).position > 0 ||
        !disk.progress().partition.is_whole())
      refuse_replica(disk.database(), store);
    disk.progress().limits.raised_to(config.settings.limits);
    start_seeded_log(folder.hashing_key(), config, options, [&](const ReplicaState& state) {
      state.save(disk.database());
      disk.audit("seed", options.topic, {"command line", now_ms()});
      disk.commit();
    });
  }
  return options.snapshots.empty() ? std::nullopt : std::optional(take_snapshot(store, options, 0));
}

void seed_partitions(const fs::path& store, const fs::path& out, const Config& config, const KafkaOptions& options,
                     const std::shared_ptr<const Model>& model, bool forgets_spellings) {
  StoreFolder folder = take_for_seeding(store, config, options);
  if (folder.marker().has_old_cards && !forgets_spellings) {
    throw InputError(
        fmt::format("the store {} began before format 3, or from an export, so it may hold a card under an odd "
                    "spelling, such as in quotes or ending in .0. In a partition that card could be neither found nor "
                    "erased. If none was ever sent so, give --forget-spellings",
                    store.string()));
  }
  const DraftFolder draft(out);
  {
    DiskStore disk(folder, config.store);
    // Only a whole store can fill its keys' memories for these settings, which an engine does as it starts.
    const RuleVersion rules = latest_rule_version(disk.database());
    Policy policy = rules.number > 0 ? parse_rules(rules.text, name_of_version(rules.number), config) : config.policy;
    Hmac keyed(folder.hashing_key());
    policy.match_hashes(config.store.hashed, keyed);
    const Engine engine(config.settings, {model, nullptr, policy}, disk);
    disk.commit();
    start_seeded_log(folder.hashing_key(), config, options, [&](const ReplicaState& state) {
      std::vector<fs::path> databases;
      for (size_t index = 0; index < options.partitions; ++index) {
        databases.push_back(partition_folder(draft.path(), {index, options.partitions}) / kFirstData);
        fs::create_directories(databases.back().parent_path());
      }
      repartition(std::array{&disk.database()}, databases);
      const AuditEntry entry{now_ms(), "command line", "seed", options.topic};
      for (const fs::path& database : databases) make_store(database.parent_path(), folder.marker(), entry, &state);
      save_fallbacks(draft.path(), Journal::read(fallback_journal_in(store)), disk.database());
    });
  }
  draft.finish();
  for (size_t index = 0; !options.snapshots.empty() && index < options.partitions; ++index)
    take_snapshot(partition_folder(out, {index, options.partitions}), options, index);
}

uint64_t detach_store(const fs::path& store, const Config& config, bool discards_answers) {
  StoreFolder folder(store);
  DiskStore disk(folder, for_replica(config.store));
  if (!disk.progress().partition.is_whole())
    throw InputError(
        fmt::format("{} is one partition. Name the folder that has them all, and give --out", store.string()));
  const ReplicaState state = state_to_detach(disk.database(), store, discards_answers);
  detach_replica(disk.database());
  disk.audit("detach", fmt::format("after {} records", state.position), {"command line", now_ms()});
  disk.commit();
  return state.position;
}

size_t join_partitions(const fs::path& folder, const fs::path& out, bool discards_answers) {
  std::deque<StoreFolder> stores;
  std::deque<Database> databases;
  std::vector<Database*> sources;
  std::optional<uint64_t> cluster;
  for (Partition wanted{0, Partition::kMost}; wanted.index < wanted.count; ++wanted.index) {
    const fs::path path = partition_folder(folder, wanted);
    if (!fs::exists(path))
      throw InputError(
          fmt::format("{} is missing. Copy it from a node that holds it, once that has stopped", path.string()));
    const std::string& data = stores.emplace_back(path).marker().data;
    Database& database = databases.emplace_back(path / data, Database::Mode::kRead);
    const ReplicaState state = state_to_detach(database, path, discards_answers);
    const Partition own = read_progress(database).partition;
    if (own.index != wanted.index || state.cluster != cluster.value_or(state.cluster))
      throw InputError(
          fmt::format("{} is another partition than its name says, or another cluster's than the rest", path.string()));
    cluster = state.cluster;
    wanted.count = own.count;
    sources.push_back(&database);
  }
  refuse_stale(sources, folder);
  const DraftFolder draft(out);
  const size_t charges = repartition(sources, std::array{draft.path() / kFirstData});
  make_store(draft.path(), stores.front().marker(),
             {now_ms(), "command line", "detach", counted(sources.size(), "partition")}, nullptr);
  save_fallbacks(draft.path(), Journal::read(fallback_journal_in(folder)), databases.front());
  draft.finish();
  return charges;
}

}  // namespace precedent
