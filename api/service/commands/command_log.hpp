#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "api/service/commands/command.hpp"

namespace precedent {

// Puts commands in order, makes them durable, and has the store do them. Only the loop's thread calls it.
class CommandLog {
 public:
  struct Figure {
    const char* name;
    const char* help;
    uint64_t value;
  };

  virtual ~CommandLog() = default;

  // `done` is always called, perhaps before this returns. A command that is not reported as stored may still be done.
  virtual void append(Command command, Done done) = 0;

  // Tells `then` once the store has all that any node has acknowledged, or that it could not be sure of that.
  virtual void catch_up(std::function<void(bool)> then) = 0;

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

  void append(Command command, Done done) override {
    Work work = work_for(std::move(command), effects_, std::move(done));
    if (!commits_.offer(work)) work.done(work);
  }
  void catch_up(std::function<void(bool)> then) override { then(true); }
  bool is_ready() const override { return true; }

 private:
  GroupCommit& commits_;
  const Effects& effects_;
};

}  // namespace precedent
