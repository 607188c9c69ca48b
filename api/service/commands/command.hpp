#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "store/disk/fallback_journal.hpp"
#include "store/disk/rule_versions.hpp"
#include "store/disk/rulebook_source.hpp"
#include "store/group_commit.hpp"

namespace precedent {

struct RulebookChange {
  RulebookSource source;  // In a cluster, it takes effect only straight after the revision before its own.
  RuleVersion rules;
};

// One change to a store, with all that depends on a clock, a file or an embedder settled. It is plain data, so every
// store that is given the same commands in the same order ends in the same state.
struct Command {
  // What is done besides the events. These are written to the log, so new ones go at the end.
  enum class Task : uint8_t {
    kNone,
    kWebhook,       // The one event is `webhook`'s charge.
    kLateWebhook,   // The same, for one that has had its reply.
    kRulebook,      // The one event is the reload of `change`.
    kFillCounters,  // One step towards giving new counters their values.
    kDropLapsed,    // Some of the follow-ups that have waited too long go.
  };
  static constexpr size_t kLapsedAtOnce = 1024;

  std::vector<Event> events{};
  std::vector<OldNames> old_names{};  // For each event, or for none.
  Task task = Task::kNone;
  int64_t time_ms = 0;  // When it was made, for its task.
  std::shared_ptr<const WebhookCharge> webhook{};
  std::shared_ptr<const RulebookChange> change{};

  // It is taken even when the queue is full.
  bool is_urgent() const { return task == Task::kLateWebhook || task == Task::kFillCounters; }
};

// Told on the loop's thread what came of a command. Unless `Work::stored` is set, there is nothing else to read.
using Done = std::function<void(Work&)>;

// Tells `done` that its command was not stored.
inline void refuse_command(const Done& done, const std::string& refusal = "") {
  Work nothing;
  nothing.refusal = refusal;
  done(nothing);
}

// What a service must hear of on the loop's thread, whichever node's command it was.
struct Effects {
  std::function<void(const Rulebook&, const RulebookChange&)> on_rulebook;
  std::function<void()> on_erasure;
  // Another node asks about a partition that this one holds. The answer may come later, or never.
  std::function<void(size_t partition, std::string query, std::function<void(std::string)> answer)> on_query;
};

// The work that does a command. `effects` must outlive it, and `done` may be empty.
Work work_for(Command command, const Effects& effects, Done done);

}  // namespace precedent
