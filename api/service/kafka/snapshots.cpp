#include "api/service/kafka/snapshots.hpp"

#include <functional>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"
#include "api/service/http/log.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "store/disk/store_folder.hpp"
#include "store/maintenance/backup.hpp"

namespace precedent {
namespace {

namespace fs = std::filesystem;

// The whole ones are named by their time. A draft has a dot before that, and more after it.
std::multimap<int64_t, fs::path, std::greater<>> list_snapshots(const KafkaOptions& options, bool drafts = false) {
  std::multimap<int64_t, fs::path, std::greater<>> found;
  const fs::path folder = options.snapshots / options.topic;
  if (!fs::exists(folder)) return found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (drafts) name = name.starts_with('.') ? name.substr(1, name.find('.', 1) - 1) : "";
    if (all_digits(name)) found.emplace(static_cast<int64_t>(plain_number(name).value_or(0)), entry.path());
  }
  return found;
}

}  // namespace

fs::path take_snapshot(const fs::path& store, const KafkaOptions& options, const std::stop_token& stop) {
  constexpr size_t kKept = 2;
  const int64_t time_ms = now_ms();
  fs::path snapshot = options.snapshots / options.topic / std::to_string(time_ms);
  if (back_up(store, snapshot, stop).met_damage || Marker::read(snapshot).is_salvaged) {
    fs::remove_all(snapshot);
    throw DamageError(fmt::format("the store {} is damaged", store.string()));
  }
  size_t place = 0;
  for (const auto& [taken_ms, folder] : list_snapshots(options)) {
    if (++place > kKept) fs::remove_all(folder);
  }
  // What a killed node left would otherwise keep erased cards for ever.
  for (const auto& [begun_ms, draft] : list_snapshots(options, true)) {
    if (begun_ms < time_ms) fs::remove_all(draft);
  }
  return snapshot;
}

bool is_snapshot_due(const KafkaOptions& options) {
  const auto snapshots = list_snapshots(options);
  return snapshots.empty() || now_ms() - snapshots.begin()->first >= options.snapshot_ms;
}

std::optional<fs::path> restore_snapshot(const fs::path& store, const KafkaOptions& options) {
  for (const auto& [taken_ms, snapshot] : list_snapshots(options)) {
    try {
      restore(snapshot, store, {}, {});
      return snapshot;
    } catch (const std::exception& error) {
      log_event(Level::kWarning, "snapshot_unusable", {{"snapshot", snapshot.string()}, {"cause", error.what()}});
    }
  }
  return std::nullopt;
}

}  // namespace precedent
