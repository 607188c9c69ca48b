#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "engine/calibrate/calibrate.hpp"
#include "engine/engine.hpp"
#include "store/disk_store.hpp"
#include "tests/support/charges.hpp"
#include "tests/support/reference_store.hpp"

namespace precedent::test {

Rulebook built_in_rulebook();

Calibration calibrated(const std::vector<Event>& events, const CalibrationPlan& plan = {});

// Trees that decline, and that read merchants and known frauds as well as the card.
Rulebook trained_rulebook();

// A folder that is deleted with this object.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Takes a store with the tests' key, and creates it if need be.
StoreFolder take_folder(const std::filesystem::path& path, const Settings& settings = {});

// An engine on the reference store.
struct MemoryRig {
  explicit MemoryRig(const Settings& settings = {}, Rulebook rulebook = built_in_rulebook())
      : engine(settings, std::move(rulebook), store) {}

  Event run(Event event);
  Answer answer(Event event) { return run(std::move(event)).record.answer; }
  Answer dry_run(Event event);
  // Sixty days of coffee in the morning and groceries in the evening.
  void build_habits(std::string_view card);

  ReferenceStore store;
  Engine engine;
};

// An engine on a real store, with the trained model.
struct DiskRig {
  explicit DiskRig(const std::filesystem::path& path, const StoreOptions& options = {}, const Settings& settings = {},
                   const DatabaseOptions& database = {.sync = false})
      : folder(take_folder(path, settings)),
        store(folder, options, database),
        engine(settings, trained_rulebook(), store) {}

  // Applies and commits.
  std::vector<Event> run(std::span<const Event> events);
  Event run(const Event& event) { return run({&event, 1}).front(); }

  StoreFolder folder;
  DiskStore store;
  Engine engine;
};

// The events as they come from an engine that keeps nothing and is never interrupted.
std::vector<Event> uninterrupted(std::vector<Event> events, const StoreOptions& options = {}, size_t threads = 1,
                                 const Rulebook& rulebook = trained_rulebook(), const Settings& settings = {});

}  // namespace precedent::test
