#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/engine.hpp"

namespace precedent {

// Past charges that can be read any number of times.
class History {
 public:
  virtual ~History() = default;

  // Hands over the charges made before `until_ms` in time order, each awaiting its follow-ups. Their ids are distinct.
  virtual void each_batch(int64_t until_ms, FunctionRef<void(std::span<Event>)> visit) const = 0;

  virtual size_t size() const = 0;
  virtual int64_t first_ms() const = 0;
  virtual int64_t last_ms() const = 0;
};

struct Period {
  int64_t from_ms = kDistantPastMs;
  int64_t until_ms = kDistantFutureMs;

  bool contains(int64_t time_ms) const { return time_ms >= from_ms && time_ms < until_ms; }
};

// Runs a history through a fresh engine, so that what is measured offline is what runs online.
struct Backtest {
  const History& history;
  std::function<std::shared_ptr<Storage>(size_t charges)> fresh_storage;
  size_t threads = 1;

  // Learns from the start of the history, and visits the answered charges of the period. With `impostor_every` n, it
  // also visits dry runs: after every nth charge, another card's charge is tried on the same card at the same time.
  void run(const Settings& settings, const Model& model, Period period, FunctionRef<void(const Event&)> visit,
           size_t impostor_every = 0) const;
};

}  // namespace precedent
