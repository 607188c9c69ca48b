#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>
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

}  // namespace precedent
