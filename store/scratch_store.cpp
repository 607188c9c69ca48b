#include "store/scratch_store.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include <unistd.h>

#include "store/disk_store.hpp"
#include "store/volatile_store.hpp"

namespace precedent {
namespace {

size_t half_of_memory() {
  auto bytes = static_cast<size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGE_SIZE));
  // A container may allow less than its machine has. The file says "max" if it does not.
  if (size_t allowed = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> allowed) bytes = std::min(bytes, allowed);
  return bytes / 2;
}

struct TemporaryStore {
  explicit TemporaryStore(const StoreOptions& options)
      : folder(marked(temporary.path() / "store")), store(folder, options, {.sync = false}) {}

  // It is given no key, so the cards in it cannot be tested even if it is left behind.
  static std::filesystem::path marked(std::filesystem::path path) {
    std::filesystem::create_directory(path);
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    Marker{"none", "none"}.write(path);
    return path;
  }

  TemporaryFolder temporary;
  StoreFolder folder;
  DiskStore store;
};

}  // namespace

std::shared_ptr<Storage> scratch_store(const StoreOptions& options, size_t charges) {
  constexpr size_t kBytesPerCharge = 600;
  const size_t room = options.scratch_bytes.value_or(half_of_memory());
  if (charges * kBytesPerCharge <= room) return std::make_shared<VolatileStore>(options);
  StoreOptions bounded = options;
  bounded.cache_bytes = room / 2;
  const auto held = std::make_shared<TemporaryStore>(bounded);
  return {held, &held->store};
}

}  // namespace precedent
