#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "api/service/kafka/options.hpp"
#include "store/group_commit.hpp"

namespace precedent {

struct HeldStore {
  size_t partition = 0;
  StoreFolder folder;
  std::optional<GroupCommit> commits{};
};

// Where a partition's store, or its snapshots, are in a folder. With one partition that is the folder itself.
std::filesystem::path partition_folder(const std::filesystem::path& folder, Partition partition);
// The partitions that have a folder there.
std::vector<size_t> partitions_in(const std::filesystem::path& folder);

// A service's stores: one, or one for each partition that it holds.
class HeldStores {
 public:
  // Takes or creates them, and gives a cluster's empty ones their snapshots. Throws InputError.
  HeldStores(const std::filesystem::path& folder, const KafkaOptions& kafka, const std::string& encoder,
             const std::string& hashing_key, const Secrets& secrets);

  // Call it once, before the rest.
  void open(FunctionRef<GroupCommit::Setup(size_t partition)> setup_of);

  std::deque<HeldStore>& all() { return stores_; }
  const HeldStore& first() const { return stores_.front(); }
  // Null if the partition is not held.
  const GroupCommit* find(size_t partition) const;

  // Replaces cards with those that they replaced. If the first store cannot tell, they stay.
  void find_owners(std::span<CardKey> cards) const;

  GroupCommit::Figures figures() const;
  uint64_t disk_bytes() const;

 private:
  std::deque<HeldStore> stores_;
};

}  // namespace precedent
