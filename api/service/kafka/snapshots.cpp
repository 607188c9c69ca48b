#include "api/service/kafka/snapshots.hpp"

#include <functional>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"
#include "api/service/http/log.hpp"
#include "api/service/kafka/held_stores.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/maintenance/backup.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

fs::path snapshots_of(const KafkaOptions& options, size_t partition) {
  return partition_folder(options.snapshots / options.topic, {partition, options.partitions});
}

// The whole ones are named by their time. A draft has a dot before that, and more after it.
std::multimap<int64_t, fs::path, std::greater<>> list_snapshots(const fs::path& folder, bool drafts = false) {
  std::multimap<int64_t, fs::path, std::greater<>> found;

  if (!fs::exists(folder)) return found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (drafts) name = name.starts_with('.') ? name.substr(1, name.find('.', 1) - 1) : "";
    if (all_digits(name)) found.emplace(static_cast<int64_t>(plain_number(name).value_or(0)), entry.path());
  }
  return found;
}

}  // namespace

fs::path take_snapshot(const fs::path& store, const KafkaOptions& options, size_t partition,
                       const std::stop_token& stop) {
  constexpr size_t kKept = 2;
  const int64_t time_ms = now_ms();
  fs::path snapshot = snapshots_of(options, partition) / std::to_string(time_ms);
  if (back_up(store, snapshot, stop).met_damage || Marker::read(snapshot).is_salvaged) {
    fs::remove_all(snapshot);
    throw DamageError(fmt::format("the store {} is damaged", store.string()));
  }
  size_t place = 0;
  for (const auto& [taken_ms, folder] : list_snapshots(snapshots_of(options, partition))) {
    if (++place > kKept) fs::remove_all(folder);
  }
  // What a killed node left would otherwise keep erased cards for ever.
  for (const auto& [begun_ms, draft] : list_snapshots(snapshots_of(options, partition), true)) {
    if (begun_ms < time_ms) fs::remove_all(draft);
  }
  return snapshot;
}

bool is_snapshot_due(const KafkaOptions& options, size_t partition, bool is_leader) {
  const auto has_none_within = [&](int64_t span_ms, bool drafts) {
    const auto snapshots = list_snapshots(snapshots_of(options, partition), drafts);
    return snapshots.empty() || now_ms() - snapshots.begin()->first >= span_ms;
  };
  if (is_leader) return has_none_within(options.snapshot_ms, false);
  return has_none_within(options.snapshot_ms * 5 / 4, false) && has_none_within(options.snapshot_ms, true);
}

void restore_snapshot(StoreFolder& folder, const KafkaOptions& options, size_t partition) {
  // Under a name that the store clears away, if this is cut short.
  const fs::path copy = folder.path() / "data-0" / "snapshot";
  for (const auto& [taken_ms, snapshot] : list_snapshots(snapshots_of(options, partition))) {
    folder.remove_other_data();
    try {
      restore(snapshot, copy, {}, {});
    } catch (const std::exception& error) {
      log_event(Level::kWarning, "snapshot_unusable", {{"snapshot", snapshot.string()}, {"cause", error.what()}});
      continue;
    }
    Marker marker = Marker::read(copy);
    marker.check_encoder(snapshot, folder.marker().encoder);
    if (marker.key_check != folder.marker().key_check)
      throw InputError(
          fmt::format("the snapshot {} was made with another hashing key than this node's", snapshot.string()));
    const std::string name = folder.next_marker().data;
    fs::rename(copy / std::exchange(marker.data, name), folder.path() / name);
    folder.set_marker(marker);
    folder.remove_other_data();
    return log_event(Level::kInfo, "snapshot_restored", {{"snapshot", snapshot.string()}});
  }
  log_event(Level::kWarning, "no_snapshot", {{"folder", snapshots_of(options, partition).string()}});
}

}  // namespace precedent
