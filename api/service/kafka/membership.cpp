#include "api/service/kafka/membership.hpp"

#include <fmt/format.h>

#include "api/service/kafka/cipher.hpp"
#include "api/service/kafka/log_format.hpp"
#include "api/service/kafka/producer.hpp"
#include "api/service/kafka/snapshots.hpp"
#include "api/service/kafka/topics.hpp"
#include "engine/base/errors.hpp"
#include "store/query/progress.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

StoreOptions for_replica(StoreOptions options) {
  options.may_be_replica = true;
  return options;
}

// Returns once the topic's first record is this start.
void start_seeded_log(Encrypter& encrypter, const ReplicaState& state, const KafkaOptions& options,
                      FunctionRef<void()> before_writing) {
  Producer producer(options);
  const KafkaClient& client = producer.client();
  check_log_topic(client, options, find_or_create_topic(client, options.topic, options.retention_ms));
  const auto require_length = [&](uint64_t records) {
    if (bounds_of(client, options.topic).end == records) return;
    throw InputError(fmt::format("the topic {} already has records. Name a new one, and start no node before this ends",
                                 options.topic));
  };
  require_length(0);
  before_writing();
  producer.send(options.topic, {}, encrypter.encrypt(LogStart{true, state.settings}.record(state.cluster)));
  producer.flush("start the log");
  require_length(1);
}

}  // namespace

std::string cluster_hashing_key(const fs::path& store, const Secrets& secrets) {
  if (const std::optional<std::string> key = find_hashing_key(store, secrets)) return *key;
  throw InputError("a cluster's nodes share one hashing key. Set PRECEDENT_HASH_KEY, to 32 random characters or more");
}

void start_from_snapshot(StoreFolder& folder, const KafkaOptions& options) {
  const std::string& data = folder.marker().data;
  if (!options.snapshots.empty() &&
      (data.empty() || holds_only_progress(Database(folder.path() / data, Database::Mode::kRead))))
    restore_snapshot(folder, options);
}

void check_node_store(DiskStore& store, const Config& config, const fs::path& path) {
  if (const std::optional<ReplicaState> state = ReplicaState::of(store.database()))
    return check_shared_settings(shared_settings(config), state->settings);
  if (!holds_only_progress(store.database())) {
    throw InputError(
        fmt::format("the store {} has data, and is no cluster's replica. Start a cluster from it with "
                    "`precedent seed`, or give this node an empty folder",
                    path.string()));
  }
  // A start that was refused may have left what its settings implied.
  store.progress() = {};
}

std::optional<fs::path> seed_cluster(const fs::path& store, const Config& config, const KafkaOptions& options) {
  const Secrets secrets(store, config.secrets);
  Marker::read(store).check_encoder(store, config.settings.encoder.fingerprint());
  StoreFolder folder(store, find_hashing_key(store, secrets).value_or(""));
  // A folder that cannot be written is found out before the log is started.
  if (!options.snapshots.empty()) {
    const DraftFolder trial(options.snapshots / options.topic / "0");
  }
  {
    DiskStore disk(folder, for_replica(config.store));
    // One that has applied nothing is from a seeding that did not finish.
    if (ReplicaState::of(disk.database()).value_or(ReplicaState()).position > 0) refuse_replica(disk.database(), store);
    disk.progress().limits.raised_to(config.settings.limits);
    Encrypter encrypter(folder.hashing_key());
    const ReplicaState state{encrypter.node(), shared_settings(config)};
    start_seeded_log(encrypter, state, options, [&] {
      state.save(disk.database());
      disk.audit("seed", options.topic, {"command line", now_ms()});
      disk.commit();
    });
  }
  return options.snapshots.empty() ? std::nullopt : std::optional(take_snapshot(store, options));
}

ReplicaState detach_store(const fs::path& store, const Config& config) {
  StoreFolder folder(store);
  DiskStore disk(folder, for_replica(config.store));
  const std::optional<ReplicaState> state = ReplicaState::of(disk.database());
  if (!state) throw InputError(fmt::format("the store {} is not a replica", store.string()));
  detach_replica(disk.database());
  disk.audit("detach", fmt::format("after {} records", state->position), {"command line", now_ms()});
  disk.commit();
  return *state;
}

}  // namespace precedent
