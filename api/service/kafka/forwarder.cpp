#include "api/service/kafka/forwarder.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"
#include "api/service/http/log.hpp"
#include "api/service/kafka/log_format.hpp"
#include "store/disk/shared_outbox.hpp"

namespace precedent {

Forwarder::Forwarder(const Node& node, size_t partition, const GroupCommit& commits, uint64_t own_id,
                     const std::atomic<bool>& is_ready)
    : node_(node),
      partition_(partition),
      commits_(commits),
      own_id_(own_id),
      is_ready_(is_ready),
      encrypter_(node.hashing_key),
      thread_(std::in_place, "forwarder", [this](const std::stop_token& /*stop*/) { return try_forwarding(); }) {}

int64_t Forwarder::try_forwarding() {
  constexpr int64_t kPauseMs = 50;
  try {
    const bool has_more = is_ready_ && forward_some(true);
    is_failing_ = false;
    return has_more ? 0 : kPauseMs;
  } catch (const std::exception& error) {
    if (!std::exchange(is_failing_, true))
      log_event(Level::kWarning, "shared_changes_waiting", {{"partition", partition_}, {"cause", error.what()}});
    return kPauseMs;
  }
}

void Forwarder::finish() {
  constexpr int kMostSteps = 16;  // A longer backlog is left to the other nodes, or to the next start.
  thread_.reset();
  try {
    for (int steps = 0; steps < kMostSteps && forward_some(false);) ++steps;
  } catch (const std::exception& error) {
    log_event(Level::kWarning, "shared_changes_waiting", {{"partition", partition_}, {"cause", error.what()}});
  }
}

// A node stands in for long enough that a dead leader is replaced. So it does when it starts, since the leader may be
// its own last run.
bool Forwarder::is_own_turn(const ReplicaState& state, uint64_t shared) {
  constexpr int64_t kPatienceMs = 1500;  // Heartbeats come every second.
  constexpr int64_t kStandInMs = 3 * ReplicaState::kRoundMs;
  const int64_t now = now_ms();
  if (state.forwarded >= watched_) std::tie(watched_, watched_ms_) = std::pair(shared, now);
  if (!standing_in_until_ms_ || now - watched_ms_ > kPatienceMs) standing_in_until_ms_ = now + kStandInMs;
  return state.leader == own_id_ || now < *standing_in_until_ms_;
}

bool Forwarder::forward_some(bool only_in_turn) {
  if (producer_) producer_->poll();
  const uint64_t shared = commits_.figures().shared;
  if (shared <= std::max(forwarded(), confirmed_)) return false;
  std::unique_ptr<Database> view = commits_.view();
  const ReplicaState state = ReplicaState::of(*view).value_or(ReplicaState());
  confirmed_ = state.forwarded;
  if (only_in_turn && !is_own_turn(state, shared)) return false;
  const uint64_t from = std::max(forwarded(), confirmed_);
  std::string chunks;
  const uint64_t until = read_shared_chunks(*view, from, chunks);
  view.reset();  // It would keep a store that has failed from opening again.
  if (until == from) return false;

  if (!producer_) producer_.emplace(node_.options);
  for (size_t other = 0; other < node_.options.partitions; ++other) {
    if (other == partition_) continue;
    std::string plain;
    Writer out(plain);
    RecordHead{.cluster = state.cluster, .kind = RecordHead::Kind::kShared, .partition = other}.write(out);
    out.count(partition_);
    producer_->send(node_.options.topic, other, {}, encrypter_.encrypt(plain.append(chunks)));
  }
  producer_->flush("tell the other partitions");
  forwarded_ = until;
  return until < shared;
}

}  // namespace precedent
