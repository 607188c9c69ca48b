#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/input/files/bad_rows.hpp"
#include "api/offline/replay/replay_summary.hpp"
#include "engine/score/model.hpp"
#include "store/disk/secrets.hpp"

namespace precedent {

struct ReplayPlan {
  std::vector<std::string> files;
  std::string store;              // Empty to keep nothing.
  std::vector<std::string> kept;  // Columns to copy to the scores.
  size_t top = 0;
  size_t threads = 1;
  std::function<void(std::string_view)> write;  // Takes the scores file, a part at a time. It may be empty.
  std::function<void(size_t done, size_t total)> on_progress;
  std::vector<std::string> lists{};  // Each is NAME=FILE.
  size_t partitions = 1;             // More than one has no store and no lists.
  // For a backtest, which keeps nothing: the key that an export's cards have, a start for the storage, and a visitor.
  std::string hashing_key = random_secret();
  std::function<void(Storage&)> prepare{};
  std::function<void(const Event&, const Rates&)> visit{};
};

struct ReplayResult {
  ReplaySummary summary;
  size_t damaged_rows = 0;  // They touch a damaged part of the store, and were not taken.
  bool read_an_export = false;
};

// Scores the files' charges in time order. The store is not touched until every row has been found good or set aside.
ReplayResult replay(const ReplayPlan& plan, const Config& config, const std::shared_ptr<const Model>& model,
                    BadRows& bad);

}  // namespace precedent
