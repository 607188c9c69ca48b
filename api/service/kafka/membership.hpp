#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "api/service/kafka/options.hpp"
#include "store/disk_store.hpp"

// How a store comes to be a replica, and stops being one. These throw InputError.
namespace precedent {

// The key that the cluster shares, which is never made up.
std::string cluster_hashing_key(const std::filesystem::path& store, const Secrets& secrets);

// Gives a store that has never held anything the newest snapshot, if there is one.
void start_from_snapshot(StoreFolder& folder, const KafkaOptions& options);

// Before the engine first has a node's store: it must be a replica with these settings, or empty.
void check_node_store(DiskStore& store, const Config& config, const std::filesystem::path& path);

// Starts a new log whose first state is the store's, and takes a snapshot if there is a folder for them.
std::optional<std::filesystem::path> seed_cluster(const std::filesystem::path& store, const Config& config,
                                                  const KafkaOptions& options);

// Makes a replica an ordinary store, and returns what it was.
ReplicaState detach_store(const std::filesystem::path& store, const Config& config);

}  // namespace precedent
