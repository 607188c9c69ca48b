#pragma once

#include <cstdint>
#include <exception>
#include <functional>

namespace precedent {

// Runs jobs on the server's one thread. Routes, replies and metrics all live there, and so need no locks.
class Loop {
 public:
  virtual ~Loop() = default;

  // Any thread may call this.
  virtual void post(std::function<void()> job) = 0;
  // And this. The server stops as it does for a signal, and then throws the first such error.
  virtual void fail(std::exception_ptr error) = 0;
  // Only the loop's own thread may call this. A job that is still waiting when the server stops is dropped.
  virtual void after(int64_t delay_ms, std::function<void()> job) = 0;
};

}  // namespace precedent
