#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "api/service/commands/command.hpp"

namespace precedent {

// Puts each partition's commands in order, makes them durable, and has its stores do them. Only the loop's thread calls
// it.
class CommandLog {
 public:
  struct Figure {
    const char* name;
    const char* help;
    uint64_t value;
  };

  virtual ~CommandLog() = default;

  // `done` is always called, perhaps before this returns. A command that is not reported as stored may still be done.
  virtual void append(size_t partition, Command command, Done done) = 0;

  // A command that does nothing still comes back after all that were acknowledged before it was sent.
  virtual void catch_up(size_t partition, Done done) { append(partition, {}, std::move(done)); }

  // Has a node that holds the partition answer a query, once it has caught up. The answer is `Work::answer`.
  virtual void ask(size_t /*partition*/, std::string_view /*query*/, const Done& done) { refuse_command(done); }

  // Called when the service stops because it was told to.
  virtual void finish() {}

  virtual bool is_ready() const = 0;
  // For the metrics.
  virtual std::vector<Figure> figures() const { return {}; }
};

// One machine's: the order is the queue's, and the log is the store's own, which each commit syncs.
class LocalLog final : public CommandLog {
 public:
  LocalLog(GroupCommit& commits, const Effects& effects) : commits_(commits), effects_(effects) {}

  void append(size_t /*partition*/, Command command, Done done) override {
    Work work = work_for(std::move(command), effects_, std::move(done));
    if (!commits_.offer(work)) work.done(work);
  }
  void catch_up(size_t /*partition*/, Done done) override {
    Work nothing;
    nothing.stored = true;
    done(nothing);
  }
  bool is_ready() const override { return true; }

 private:
  GroupCommit& commits_;
  const Effects& effects_;
};

}  // namespace precedent
