#include "tests/support/rig.hpp"

#include <memory>
#include <string>

#include "api/input/config/model_file.hpp"
#include "store/volatile_store.hpp"
#include "tests/support/charges.hpp"

namespace precedent::test {

Rulebook built_in_rulebook() {
  static const auto kModel = std::make_shared<const Model>(built_in_model());
  return {kModel};
}

Calibration calibrated(const std::vector<Event>& events, const CalibrationPlan& plan) {
  const ListedHistory history(events);
  return calibrate({history, [](size_t /*charges*/) { return std::make_shared<VolatileStore>(StoreOptions()); }}, {},
                   plan);
}

Rulebook trained_rulebook() {
  static const auto kModel = [] {
    const Budgets few_charges{.review = 0.03, .decline = 0.01};
    return std::make_shared<const Model>(calibrated(population(100, 40, 7000, true), {{}, {}, few_charges}).model);
  }();
  return {kModel};
}

Scratch::Scratch()
    : path_(std::filesystem::temp_directory_path() / ("precedent-test-" + random_secret().substr(0, 12))) {
  std::filesystem::create_directory(path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

StoreFolder take_folder(const std::filesystem::path& path, const Settings& settings) {
  return {path, settings.encoder.fingerprint(), std::string(64, 'k'), Secrets(path, {})};
}

Event MemoryRig::run(Event event) {
  engine.apply(event);
  return event;
}

Answer MemoryRig::dry_run(Event event) {
  event.kind = Event::Kind::kDryRun;
  return answer(std::move(event));
}

void MemoryRig::build_habits(std::string_view card) {
  for (int day = 0; day < 60; ++day) {
    run(charge_on(card, day + 0.35, 4 + day % 3 * 0.3, "cafe", "5814"));
    run(charge_on(card, day + 0.75, 35 + day % 7 * 3));
  }
}

std::vector<Event> DiskRig::run(std::span<const Event> events) {
  std::vector<Event> done(events.begin(), events.end());
  engine.apply(done);
  store.commit();
  return done;
}

std::vector<Event> uninterrupted(std::vector<Event> events, const StoreOptions& options, size_t threads,
                                 const Rulebook& rulebook, const Settings& settings) {
  VolatileStore store(options);
  Engine(settings, rulebook, store, threads).apply(events);
  return events;
}

}  // namespace precedent::test
