#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "api/service/commands/command_log.hpp"
#include "api/service/http/loop.hpp"

namespace precedent {

// Takes each command to the partitions that it concerns, and makes one result of theirs. Only the loop's thread calls
// it.
class Dispatcher {
 public:
  // An operation waits twice `timeout_ms` to reach every partition, which outlasts the death of a node.
  // `owners` replaces cards with those that they replaced, as far as this node knows.
  Dispatcher(CommandLog& log, Loop& loop, size_t partitions, int64_t timeout_ms,
             std::function<void(std::span<CardKey>)> owners)
      : owners_(std::move(owners)), log_(log), loop_(loop), partitions_(partitions), timeout_ms_(timeout_ms) {}

  // As `CommandLog::append`. A command's events are all charges, or all follow-ups, or one operation.
  void submit(Command command, Done done);

 private:
  struct Job;
  using JobPointer = std::shared_ptr<Job>;

  void send_charges(const JobPointer& job, const std::vector<size_t>& places);
  void take_charges(const JobPointer& job, const std::vector<size_t>& places, Work& work);
  void send_follow_ups(const JobPointer& job);
  void send_in_two_steps(const JobPointer& job);
  void send_operation(const JobPointer& job, size_t partition);
  void await_spread(const JobPointer& job, size_t source, size_t partition, int64_t deadline_ms);

  const std::function<void(std::span<CardKey>)> owners_;
  CommandLog& log_;
  Loop& loop_;
  const size_t partitions_;
  const int64_t timeout_ms_;
};

}  // namespace precedent
