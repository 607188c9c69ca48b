#include "api/service/kafka/replica.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/service/commands/result_codec.hpp"
#include "api/service/http/log.hpp"
#include "api/service/kafka/snapshots.hpp"
#include "engine/base/errors.hpp"

namespace precedent {

Replica::Replica(const Node& node, Sender& sender, size_t partition, std::filesystem::path store, GroupCommit& commits,
                 std::function<void()> on_heartbeat)
    : node_(node),
      sender_(sender),
      own_id_(sender.node()),
      partition_(partition),
      store_(std::move(store)),
      commits_(commits),
      on_heartbeat_(std::move(on_heartbeat)),
      complaint_due_ms_(2 * node.options.timeout_ms),
      follower_(node, partition, commits, listeners()),
      publisher_(node, commits, own_id_) {
  if (node.options.partitions > 1) forwarder_.emplace(node, partition, commits, own_id_, is_ready_);
  if (!node.options.snapshots.empty())
    snapshots_.emplace("snapshots", [this](const std::stop_token& stop) { return try_snapshot(stop); });
}

// One that is catching up does not reply, because those who asked have long given up.
ResultListeners Replica::listeners() {
  return {sender_.session(), [this](uint64_t serial, Work& work) { sender_.take_result(serial, work); },
          [this](const Asker& asker, const std::string& results) {
            if (is_ready_) sender_.reply(asker, results);
          },
          [this](const Asker& asker, const std::string& query) {
            if (!is_ready_) return;
            node_.effects.on_query(partition_, query, [this, asker](std::string answer) {
              Work work;
              work.answer = std::move(answer);
              std::string result;
              Writer out(result);
              write_result(out, work);
              sender_.reply(asker, result);
            });
          }};
}

ReplicaState Replica::state() const {
  try {
    return ReplicaState::of(*commits_.view()).value_or(ReplicaState());
  } catch (const StoreError&) {
    return {};
  }
}

uint64_t Replica::unforwarded() const {
  const uint64_t shared = commits_.figures().shared;
  return shared - std::min(shared, state().forwarded);
}

void Replica::finish() {
  if (!is_ready_) return;
  if (forwarder_) forwarder_->finish();
  publisher_.finish();
}

std::string Replica::trouble() const {
  for (const std::string& cause : {follower_.trouble(), sender_.trouble()}) {
    if (!cause.empty()) return cause;
  }
  if (follower_.cluster() != 0 && !follower_.has_rulebook())
    return "it waits for the model and the rules, from a node that holds partition 0";
  return "it is catching up, or the log takes nothing: " + sender_.last_failure();
}

void Replica::tick() {
  constexpr int64_t kComplaintMs = 10 * kSecondMs;
  const int64_t now = sender_.uptime_ms();
  if (heartbeat_due_ms_ && *heartbeat_due_ms_ <= now && follower_.cluster() != 0) send_heartbeat();
  if (is_ready_ || now < complaint_due_ms_) return;
  complaint_due_ms_ = now + kComplaintMs;
  log_event(Level::kWarning, "not_ready",
            {{"partition", partition_}, {"position", state().position}, {"cause", trouble()}});
}

void Replica::send_heartbeat() {
  constexpr int64_t kRetryMs = 50;
  constexpr int64_t kRulebookPauseMs = 250;
  const ReplicaState own = state();
  std::string body;
  Writer out(body);
  Heartbeat{own_id_,          sender_.uptime_ms(),    own.round,
            own.round_digest, publisher_.published(), forwarder_ ? forwarder_->forwarded() : 0}
      .write(out);
  heartbeat_due_ms_.reset();
  sender_.set_cluster(follower_.cluster());
  sender_.send_alone(
      partition_, RecordHead::Kind::kHeartbeat, body,
      [this, had_rulebook = follower_.has_rulebook()](const Work& work) {
        set_ready(work.stored && had_rulebook);
        heartbeat_due_ms_ = sender_.uptime_ms() + (is_ready_ ? kSecondMs : work.stored ? kRulebookPauseMs : kRetryMs);
        if (is_ready_) on_heartbeat_();
      });
}

void Replica::set_ready(bool ready) {
  if (is_ready_.exchange(ready) == ready) return;
  complaint_due_ms_ = 0;
  if (ready) log_event(Level::kInfo, "caught_up", {{"partition", partition_}, {"position", state().position}});
}

// On the snapshots' thread.
int64_t Replica::try_snapshot(const std::stop_token& stop) const {
  try {
    // One that is not ready is behind, and may not know that it no longer leads.
    const uint64_t leader = state().leader;
    if (is_ready_ && leader != 0 && is_snapshot_due(node_.options, partition_, leader == own_id_))
      log_event(Level::kInfo, "snapshot_taken",
                {{"snapshot", take_snapshot(store_, node_.options, partition_, stop).string()}});
    return kSecondMs;
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) log_event(Level::kError, "snapshot_failed", {{"cause", error.what()}});
    return std::min(node_.options.snapshot_ms, kMinuteMs);
  }
}

}  // namespace precedent
