#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "api/service/kafka/options.hpp"
#include "engine/engine.hpp"

namespace precedent {

// How a store becomes a cluster's, and an ordinary one again. These throw InputError.

// Starts a new log whose first state is the store's. Returns the snapshot that it takes, if there is a folder for them.
std::optional<std::filesystem::path> seed_cluster(const std::filesystem::path& store, const Config& config,
                                                  const KafkaOptions& options);

// The same for several partitions, which it writes to a new folder. `forgets_spellings` lets it take a store that may
// hold a card under an odd spelling, which is then found no more.
void seed_partitions(const std::filesystem::path& store, const std::filesystem::path& out, const Config& config,
                     const KafkaOptions& options, const std::shared_ptr<const Model>& model, bool forgets_spellings);

// These two refuse to drop answers that may not have been published, unless they are told to.

// Makes a replica an ordinary store. Returns the number of records that it had applied.
uint64_t detach_store(const std::filesystem::path& store, const Config& config, bool discards_answers);

// Makes one ordinary store of a folder that has every partition. Returns the number of charges.
size_t join_partitions(const std::filesystem::path& folder, const std::filesystem::path& out, bool discards_answers);

}  // namespace precedent
