#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "engine/base/thread_pool.hpp"

namespace precedent {

// Runs a job on a thread of its own, again and again, until it is destroyed. The job must not throw, and returns the
// milliseconds to wait before its next run.
class Periodic {
 public:
  Periodic(const char* name, std::function<int64_t(const std::stop_token&)> job)
      : thread_([name, job = std::move(job)](const std::stop_token& stop) {
          name_thread(name);
          std::mutex mutex;
          std::condition_variable_any stopped;
          for (std::unique_lock lock(mutex); !stop.stop_requested();)
            stopped.wait_for(lock, stop, std::chrono::milliseconds(job(stop)), [] { return false; });
        }) {}

 private:
  std::jthread thread_;
};

// Why such a job is getting nowhere, for other threads to ask.
class Trouble {
 public:
  void set(std::string cause) {
    const std::lock_guard lock(mutex_);
    cause_ = std::move(cause);
  }
  std::string get() const {
    const std::lock_guard lock(mutex_);
    return cause_;
  }

 private:
  mutable std::mutex mutex_;
  std::string cause_;
};

}  // namespace precedent
