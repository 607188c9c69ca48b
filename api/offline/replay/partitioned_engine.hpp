#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "api/input/config/config.hpp"
#include "engine/engine.hpp"
#include "store/volatile_store.hpp"

namespace precedent {

// Scores as a cluster's partitions would, if each heard of the others' changes a second later in the charges' own time.
// It keeps nothing.
class PartitionedEngine {
 public:
  PartitionedEngine(const Config& config, const Rulebook& rulebook, size_t count);

  void apply(std::span<Event> events);

 private:
  struct Part {
    Part(const Config& config, const Rulebook& rulebook, Partition partition);

    VolatileStore storage;
    std::optional<Engine> engine;
  };
  struct Delayed {
    int64_t due_ms;
    Event event;
  };

  void apply(size_t partition, Event& event);
  void take(Event& event);
  void deliver(int64_t until_ms);

  std::deque<Part> parts_;
  std::deque<Delayed> delayed_;
  int64_t now_ms_ = kDistantPastMs;
};

}  // namespace precedent
