#pragma once

#include <filesystem>
#include <stop_token>

#include "api/service/kafka/options.hpp"
#include "store/disk/store_folder.hpp"

// A snapshot is a backup of a replica, in the folder that a cluster's nodes share.
namespace precedent {

// Takes one, and deletes all but the newest two. Returns its folder.
std::filesystem::path take_snapshot(const std::filesystem::path& store, const KafkaOptions& options, size_t partition,
                                    const std::stop_token& stop = {});

// The other nodes leave it to the leader for a while, and take one only if that has not begun any.
bool is_snapshot_due(const KafkaOptions& options, size_t partition, bool is_leader);

// Replaces the store's data with that of the newest snapshot that is sound, if there is one. Throws InputError if that
// has another hashing key or encoder.
void restore_snapshot(StoreFolder& folder, const KafkaOptions& options, size_t partition);

}  // namespace precedent
