#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "api/service/commands/command_log.hpp"
#include "api/service/http/loop.hpp"

namespace precedent {

// Takes each command to the partitions that it concerns, and makes one result of theirs. Only the loop's thread calls
// it.
class Dispatcher {
 public:
  // An operation waits twice `timeout_ms` to reach every partition, which outlasts the death of a node.
  Dispatcher(CommandLog& log, Loop& loop, size_t partitions, int64_t timeout_ms)
      : log_(log), loop_(loop), partitions_(partitions), timeout_ms_(timeout_ms) {}

  // As `CommandLog::append`. A command's events are all charges, or all follow-ups, or one operation.
  void submit(Command command, Done done);

 private:
  struct Job;
  using JobPointer = std::shared_ptr<Job>;

  size_t partition_of(const CardKey& card) const;
  void send_charges(const JobPointer& job, const std::vector<size_t>& places);
  void take_charges(const JobPointer& job, size_t partition, const std::vector<size_t>& places, Work& work);
  void send_follow_ups(const JobPointer& job);
  void send_operation(const JobPointer& job, size_t partition);
  void await_spread(const JobPointer& job, size_t source, size_t partition, int64_t deadline_ms);

  CommandLog& log_;
  Loop& loop_;
  const size_t partitions_;
  const int64_t timeout_ms_;
  // Some replacement cards, by the partition of the card that each replaced. It only saves a hop.
  std::unordered_map<CardKey, size_t, CardKeyHash> replacements_;
};

}  // namespace precedent
