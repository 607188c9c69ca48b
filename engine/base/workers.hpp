#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "engine/base/function_ref.hpp"

namespace precedent {

// A fixed set of threads, the caller among them. One thread at a time may call `run`.
class Workers {
 public:
  // How a thread waits between calls to `run`. Spinning is quicker when they come within microseconds of each other.
  enum class Rest : bool { kStayAwake, kSleep };

  explicit Workers(size_t count, Rest rest = Rest::kStayAwake);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  size_t size() const { return failures_.size(); }

  // Calls `job(worker)` once on each worker, waits for all, and rethrows the lowest worker's exception.
  void run(FunctionRef<void(size_t)> job);

  // Sorts pairs of an owner and a rank, and calls `job(worker, index)` for each. One worker does all of an owner's, in
  // order.
  template <class Pair>
  void run_by_owner(std::vector<Pair>& items, FunctionRef<void(size_t, size_t)> job) {
    constexpr size_t kWorthThreads = 16;
    constexpr size_t kClaim = 8;
    std::ranges::sort(items);
    std::atomic<size_t> claimed = 0;
    const auto starts_owner = [&](size_t i) {
      return i == 0 || i == items.size() || items[i].first != items[i - 1].first;
    };
    // A worker takes the owners whose first items lie in the stretch that it claims.
    const auto claim = [&](size_t worker) {
      for (size_t next = claimed.fetch_add(kClaim); next < items.size(); next = claimed.fetch_add(kClaim)) {
        const size_t end = std::min(next + kClaim, items.size());
        while (next < end && !starts_owner(next)) ++next;
        if (next == end) continue;
        for (; next < end || !starts_owner(next); ++next) job(worker, next);
      }
    };
    size() == 1 || items.size() < kWorthThreads ? claim(0) : run(claim);
  }

 private:
  void work(size_t worker);
  uint32_t await_change(const std::atomic<uint32_t>& value, uint32_t from) const;

  Rest rest_;

  const FunctionRef<void(size_t)>* job_ = nullptr;  // Published by `round_`. Null tells the threads to leave.
  std::atomic<uint32_t> round_ = 0;
  std::atomic<uint32_t> busy_ = 0;
  std::vector<std::exception_ptr> failures_;  // Each worker writes its own, and the caller reads once `busy_` is zero.
  std::vector<std::thread> threads_;
};

// Runs one job at a time in the background or, if `threads` is 1, on the caller's thread in `wait`. Declare it after
// whatever its jobs use, because its destructor waits for a running job.
class AsyncTask {
 public:
  explicit AsyncTask(size_t threads) : policy_(threads > 1 ? std::launch::async : std::launch::deferred) {}

  void start(std::function<void()> job) { job_ = std::async(policy_, std::move(job)); }
  // Rethrows the job's exception.
  void wait() {
    if (job_.valid()) job_.get();
  }

 private:
  std::launch policy_;
  std::future<void> job_;
};

}  // namespace precedent
