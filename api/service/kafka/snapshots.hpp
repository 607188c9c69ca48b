#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "api/service/kafka/options.hpp"

// A snapshot is a backup of a replica, in the folder that a cluster's nodes share.
namespace precedent {

// Takes one, and deletes all but the newest two. Returns its folder.
std::filesystem::path take_snapshot(const std::filesystem::path& store, const KafkaOptions& options,
                                    const std::stop_token& stop = {});

bool is_snapshot_due(const KafkaOptions& options);

// Makes the store, which must be vacant, from the newest snapshot that is sound. Absent if there is none.
std::optional<std::filesystem::path> restore_snapshot(const std::filesystem::path& store, const KafkaOptions& options);

}  // namespace precedent
