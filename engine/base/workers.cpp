#include "engine/base/workers.hpp"

#include <algorithm>
#include <utility>

#include "engine/base/invariant.hpp"

namespace precedent {
uint32_t Workers::await_change(const std::atomic<uint32_t>& value, uint32_t from) const {
  constexpr int kLooks = 2000;
  for (int look = 0; rest_ == Rest::kStayAwake && look < kLooks && value.load() == from; ++look)
    std::this_thread::yield();
  value.wait(from);
  return value.load();
}

// NOLINTNEXTLINE(bugprone-throw-keyword-missing): these are slots for exceptions, and none is made.
Workers::Workers(size_t count, Rest rest) : rest_(rest), failures_(std::max<size_t>(count, 1)) {
  for (size_t worker = 1; worker < size(); ++worker) {
    threads_.emplace_back([this, worker] {
      for (uint32_t round = await_change(round_, 0); job_ != nullptr; round = await_change(round_, round)) {
        work(worker);
        if (--busy_ == 0) busy_.notify_one();
      }
    });
  }
}

Workers::~Workers() {
  job_ = nullptr;
  ++round_;
  round_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(FunctionRef<void(size_t)> job) {
  invariant(busy_ == 0, "one thread at a time gives the workers a job");
  job_ = &job;
  busy_ = static_cast<uint32_t>(threads_.size());
  ++round_;
  round_.notify_all();
  work(0);
  for (uint32_t busy = busy_; busy != 0;) busy = await_change(busy_, busy);
  job_ = nullptr;
  for (const std::exception_ptr& failure : failures_) {
    if (failure) std::rethrow_exception(failure);
  }
}

void Workers::work(size_t worker) {
  try {
    failures_[worker] = nullptr;
    (*job_)(worker);
  } catch (...) {
    failures_[worker] = std::current_exception();
  }
}

}  // namespace precedent
