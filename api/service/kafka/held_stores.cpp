#include "api/service/kafka/held_stores.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "api/service/kafka/membership.hpp"
#include "engine/base/errors.hpp"
#include "store/disk/card_links.hpp"

namespace precedent {

namespace fs = std::filesystem;

fs::path partition_folder(const fs::path& folder, Partition partition) {
  return partition.is_whole() ? folder : folder / fmt::format("partition-{}", partition.index);
}

std::vector<size_t> partitions_in(const fs::path& folder) {
  std::vector<size_t> found;
  for (size_t index = 0; index < Partition::kMost; ++index) {
    if (std::error_code unreadable; fs::exists(partition_folder(folder, {index, Partition::kMost}), unreadable))
      found.push_back(index);
  }
  return found;
}

HeldStores::HeldStores(const fs::path& folder, const KafkaOptions& kafka, const std::string& encoder,
                       const std::string& hashing_key, const Secrets& secrets) {
  const std::vector<size_t> held = kafka.held();
  for (const size_t index : partitions_in(folder)) {
    if (std::ranges::contains(held, index)) continue;
    throw InputError(
        fmt::format("{} has partition {}, which --hold leaves out, so no erasure would reach it. Hold it, or delete {}",
                    folder.string(), index, partition_folder(folder, {index, Partition::kMost}).string()));
  }
  if (kafka.partitions > 1 && is_vacant(folder)) {
    std::error_code reported_below;
    if (fs::create_directories(folder, reported_below)) fs::permissions(folder, fs::perms::owner_all);
  }
  for (const size_t index : held) {
    HeldStore& store = stores_.emplace_back(
        index, StoreFolder(partition_folder(folder, {index, kafka.partitions}), encoder, hashing_key, secrets));
    start_from_snapshot(store.folder, kafka, index);
  }
}

void HeldStores::open(FunctionRef<GroupCommit::Setup(size_t)> setup_of) {
  for (HeldStore& store : stores_) {
    GroupCommit::Setup setup = setup_of(store.partition);
    // The settings are for the whole node.
    setup.store.busy_key_bytes = setup.store.room_for_busy_keys() / stores_.size();
    setup.store.cache_bytes /= stores_.size();
    store.commits.emplace(store.folder, std::move(setup));
  }
}

const GroupCommit* HeldStores::find(size_t partition) const {
  const auto found = std::ranges::find(stores_, partition, &HeldStore::partition);
  return found == stores_.end() ? nullptr : &*found->commits;
}

void HeldStores::find_owners(std::span<CardKey> cards) const {
  try {
    const std::unique_ptr<Database> view = first().commits->view();
    for (CardKey& card : cards) card = owner_in(*view, card);
  } catch (const StoreError&) {  // A card's partition then says where it is.
  }
}

GroupCommit::Figures HeldStores::figures() const {
  GroupCommit::Figures sum = first().commits->figures();
  for (const HeldStore& store : stores_ | std::views::drop(1)) sum.add(store.commits->figures());
  return sum;
}

uint64_t HeldStores::disk_bytes() const {
  uint64_t bytes = 0;
  for (const HeldStore& store : stores_)
    bytes += store.commits->figures().ready ? store.commits->view()->disk_bytes() : 0;
  return bytes;
}

}  // namespace precedent
