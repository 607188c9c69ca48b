#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace precedent {

// Gives the calling thread a name of up to 15 letters, for `top` and `perf`.
void name_thread(const char* name);

// Threads for slow jobs that must hold up neither the network nor the engine. Jobs must not throw.
class ThreadPool {
 public:
  ThreadPool(const char* name, size_t threads, size_t max_waiting);
  // Finishes the jobs that have started, and drops the rest.
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // False if too many are waiting.
  [[nodiscard]] bool offer(std::function<void()> job);

 private:
  void work();

  const size_t max_waiting_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> jobs_;  // Guarded by mutex_.
  bool stopping_ = false;                   // Guarded by mutex_.
  std::vector<std::thread> threads_;
};

}  // namespace precedent
