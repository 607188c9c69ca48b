#include "api/service/kafka/kafka_log.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/commands/command_codec.hpp"
#include "api/service/http/log.hpp"
#include "api/service/kafka/snapshots.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

constexpr int64_t kTickMs = 25;
constexpr int64_t kHeartbeatMs = kSecondMs;
constexpr int64_t kComplaintMs = 10 * kSecondMs;

void refuse(const Done& done) {
  Work nothing;
  done(nothing);
}

}  // namespace

KafkaLog::KafkaLog(const Node& node, std::filesystem::path store, size_t max_queue, std::function<void()> on_heartbeat)
    : node_(node),
      store_(std::move(store)),
      max_queue_(max_queue),
      on_heartbeat_(std::move(on_heartbeat)),
      encrypter_(node.hashing_key),
      complaint_due_ms_(2 * node.options.timeout_ms),
      producer_(node.options, [this](uint64_t serial, rd_kafka_resp_err_t error) { give_up(serial, error); }),
      follower_(node, encrypter_.session(), [this](uint64_t serial, Work& work) { answer(serial, work); }),
      publisher_(node, encrypter_.node()) {
  if (!node.options.snapshots.empty())
    snapshots_.emplace("snapshots", [this](const std::stop_token& stop) { return try_snapshot(stop); });
  node.loop.post([this] { tick(); });
}

int64_t KafkaLog::uptime_ms() const {
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - started_).count();
}

std::optional<ReplicaState> KafkaLog::state() const {
  try {
    return ReplicaState::of(*node_.commits.view());
  } catch (const StoreError&) {
    return std::nullopt;
  }
}

void KafkaLog::append(Command command, Done done) {
  const size_t weight = std::max<size_t>(command.events.size(), 1);
  if (!is_ready_ || (!command.is_urgent() && pending_weight_ > 0 && pending_weight_ + weight > max_queue_))
    return refuse(done);
  send(
      RecordHead::Kind::kCommand, [&](Writer& out) { write_command(out, command); }, weight, std::move(done));
}

// A command that does nothing still comes back after all that were acknowledged before it was sent.
void KafkaLog::catch_up(std::function<void(bool)> then) {
  append({}, [then = std::move(then)](const Work& work) { then(work.stored); });
}

void KafkaLog::send(RecordHead::Kind kind, FunctionRef<void(Writer&)> write, size_t weight, Done done) {
  plain_.clear();
  Writer out(plain_);
  RecordHead{.cluster = follower_.cluster(), .kind = kind}.write(out);
  write(out);
  const uint64_t serial = encrypter_.next_serial();
  pending_.emplace_hint(pending_.end(), serial,
                        Pending{std::move(done), uptime_ms() + node_.options.timeout_ms, weight});
  pending_weight_ += weight;
  producer_.send(node_.options.topic, {}, encrypter_.encrypt(plain_), serial);
}

// One that came too late has had its refusal.
void KafkaLog::answer(uint64_t serial, Work& work) {
  const auto pending = pending_.extract(serial);
  if (!pending) return;
  pending_weight_ -= pending.mapped().weight;
  pending.mapped().done(work);
}

void KafkaLog::give_up(uint64_t serial, rd_kafka_resp_err_t error) {
  last_failure_ = rd_kafka_err2str(error);
  Work nothing;
  if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    nothing.refusal =
        fmt::format("it is larger than a record of the log may be: {} MiB, or the topic's max.message.bytes",
                    KafkaOptions::kMaxRecordBytes >> 20);
  }
  answer(serial, nothing);
}

void KafkaLog::tick() {
  producer_.poll();
  const int64_t now = uptime_ms();
  while (!pending_.empty() && pending_.begin()->second.deadline_ms <= now)
    give_up(pending_.begin()->first, RD_KAFKA_RESP_ERR__TIMED_OUT);
  if (heartbeat_due_ms_ && *heartbeat_due_ms_ <= now && follower_.cluster() != 0) send_heartbeat();
  if (!is_ready_ && complaint_due_ms_ <= now) {
    complaint_due_ms_ = now + kComplaintMs;
    std::string cause = follower_.trouble();
    if (cause.empty()) cause = producer_.client().trouble();
    log_event(Level::kWarning, "not_ready",
              {{"position", state().value_or(ReplicaState()).position},
               {"cause", cause.empty() ? "it is catching up, or the log takes nothing: " + last_failure_ : cause}});
  }
  node_.loop.after(kTickMs, [this] { tick(); });
}

void KafkaLog::send_heartbeat() {
  const ReplicaState own = state().value_or(ReplicaState());
  const Heartbeat beat{encrypter_.node(), uptime_ms(), own.round, own.round_digest, publisher_.published()};
  heartbeat_due_ms_.reset();
  send(
      RecordHead::Kind::kHeartbeat, [&](Writer& out) { beat.write(out); }, 0,
      [this](const Work& work) {
        heartbeat_due_ms_ = uptime_ms() + (work.stored ? kHeartbeatMs : 2 * kTickMs);
        set_ready(work.stored);
        if (work.stored) on_heartbeat_();
      });
}

void KafkaLog::set_ready(bool ready) {
  if (std::exchange(is_ready_, ready) == ready) return;
  complaint_due_ms_ = 0;
  if (ready) log_event(Level::kInfo, "caught_up", {{"position", state().value_or(ReplicaState()).position}});
}

std::vector<CommandLog::Figure> KafkaLog::figures() const {
  const ReplicaState own = state().value_or(ReplicaState());
  return {
      {"log_ready", "Whether this node's heartbeats come back from the log in time.", is_ready_ ? 1U : 0U},
      {"log_position", "Records of the log that the store has applied.", own.position},
      {"log_round", "Times that the nodes have compared digests.", own.round},
      {"log_leader", "Whether this node publishes answers and takes snapshots.",
       own.leader == encrypter_.node() ? 1U : 0U},
      {"log_foreign_records", "Records in the log's topic that were not the cluster's.", follower_.foreign_records()},
      {"answers_unpublished", "Answers that are not yet known to be in their topic.",
       own.outbox_next - own.outbox_published}};
}

// On the snapshots' thread.
int64_t KafkaLog::try_snapshot(const std::stop_token& stop) const {
  try {
    if (state().value_or(ReplicaState()).leader == encrypter_.node() && is_snapshot_due(node_.options))
      log_event(Level::kInfo, "snapshot_taken", {{"snapshot", take_snapshot(store_, node_.options, stop).string()}});
    return kSecondMs;
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) log_event(Level::kError, "snapshot_failed", {{"cause", error.what()}});
    return std::min(node_.options.snapshot_ms, kMinuteMs);
  }
}

}  // namespace precedent
