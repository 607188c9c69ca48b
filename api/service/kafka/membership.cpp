#include "api/service/kafka/membership.hpp"

#include <fmt/format.h>

#include "api/service/kafka/held_stores.hpp"
#include "api/service/kafka/snapshots.hpp"
#include "engine/base/errors.hpp"
#include "store/query/progress.hpp"

namespace precedent {

namespace fs = std::filesystem;

void check_layout(const fs::path& folder, const KafkaOptions& options) {
  const bool has_partitions = !partitions_in(folder).empty();
  if (options.partitions == 1 && has_partitions)
    throw InputError(
        fmt::format("{} has a cluster's partitions. Give it --kafka and the cluster's --partitions", folder.string()));
  if (options.partitions == 1 || has_partitions || is_vacant(folder)) return;
  throw InputError(
      fmt::format("{} is not empty, and has no partitions. To spread a store over partitions, use `precedent seed`",
                  folder.string()));
}

std::string cluster_hashing_key(const fs::path& folder, const Secrets& secrets, const KafkaOptions& options) {
  const fs::path first = partition_folder(folder, {options.held().front(), options.partitions});
  if (const std::optional<std::string> key = find_hashing_key(first, secrets)) return *key;
  throw InputError("a cluster's nodes share one hashing key. Set PRECEDENT_HASH_KEY, to 32 random characters or more");
}

void start_from_snapshot(StoreFolder& folder, const KafkaOptions& options, size_t partition) {
  const std::string& data = folder.marker().data;
  if (!options.snapshots.empty() &&
      (data.empty() || holds_only_progress(Database(folder.path() / data, Database::Mode::kRead))))
    restore_snapshot(folder, options, partition);
}

void check_node_store(DiskStore& store, const SharedSettings& settings, Partition partition, const fs::path& path) {
  Progress& progress = store.progress();
  if (const std::optional<ReplicaState> state = ReplicaState::of(store.database())) {
    check_shared_settings(settings, state->settings);
    if (progress.partition == partition) return;
    throw InputError(fmt::format("the store {} is a replica of partition {}", path.string(), progress.partition.index));
  }
  if (!holds_only_progress(store.database())) {
    throw InputError(
        fmt::format("the store {} has data, and is no cluster's replica. Start a cluster from it with "
                    "`precedent seed`, or give this node an empty folder",
                    path.string()));
  }
  // A start that was refused may have left what its settings implied.
  progress = {};
  progress.partition = partition;
  progress.next_sequence = partition.index;
}

}  // namespace precedent
