#pragma once

#include <filesystem>
#include <string>

#include "api/service/kafka/options.hpp"
#include "store/disk_store.hpp"

namespace precedent {

// What a node checks of its stores as it starts. These throw InputError.

// Refuses a folder that is laid out for another number of partitions.
void check_layout(const std::filesystem::path& folder, const KafkaOptions& options);

// The key that the cluster shares, which is never made up.
std::string cluster_hashing_key(const std::filesystem::path& folder, const Secrets& secrets,
                                const KafkaOptions& options);

// Gives a store that has never held anything the newest snapshot, if there is one.
void start_from_snapshot(StoreFolder& folder, const KafkaOptions& options, size_t partition);

// Before the engine first has a node's store: it must be a replica of this partition with these settings, or empty.
void check_node_store(DiskStore& store, const SharedSettings& settings, Partition partition,
                      const std::filesystem::path& path);

}  // namespace precedent
