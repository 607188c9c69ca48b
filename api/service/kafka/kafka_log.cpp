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

void refuse(const Done& done, const std::string& refusal = "") {
  Work nothing;
  nothing.refusal = refusal;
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
      producer_(
          node.options, [this](uint64_t serial, rd_kafka_resp_err_t error) { take_report(serial, error); },
          [this] { node_.loop.post([this] { producer_.poll(); }); }),
      follower_(node, encrypter_.session(), [this](uint64_t serial, Work& work) { take_result(serial, work); }),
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

KafkaLog::Batch KafkaLog::new_batch(RecordHead::Kind kind) const {
  Batch batch{.deadline_ms = uptime_ms() + node_.options.timeout_ms};
  Writer out(batch.plain);
  RecordHead{.cluster = follower_.cluster(), .kind = kind}.write(out);
  return batch;
}

void KafkaLog::append(Command command, Done done) {
  // A larger command goes alone, so that only it is refused if the topic cannot take it.
  constexpr size_t kMostGatheredBytes = 256 << 10;
  const size_t weight = std::max<size_t>(command.events.size(), 1);
  if (!is_ready_ || (!command.is_urgent() && weight_ > 0 && weight_ + weight > max_queue_)) return refuse(done);
  command_bytes_.clear();
  Writer out(command_bytes_);
  write_command(out, command);
  if (!gathered_.waiting.empty() && gathered_.plain.size() + command_bytes_.size() > kMostGatheredBytes)
    send(std::exchange(gathered_, {}));
  if (gathered_.waiting.empty()) {
    gathered_ = new_batch(RecordHead::Kind::kCommands);
    // By then the loop has read the other requests that are ready.
    if (unreported_ == 0) node_.loop.post([this] { send_gathered(); });
  }
  gathered_.plain += command_bytes_;
  gathered_.waiting.push_back(std::move(done));
  gathered_.weight += weight;
  weight_ += weight;
}

// A command that does nothing still comes back after all that were acknowledged before it was sent.
void KafkaLog::catch_up(std::function<void(bool)> then) {
  append({}, [then = std::move(then)](const Work& work) { then(work.stored); });
}

void KafkaLog::send_gathered() {
  if (!gathered_.waiting.empty()) send(std::exchange(gathered_, {}));
}

// Nobody is answered before it returns, even if the producer refuses the record at once.
void KafkaLog::send(Batch batch) {
  const uint64_t serial = encrypter_.next_serial();
  const std::string_view record = encrypter_.encrypt(std::exchange(batch.plain, {}));
  sent_.emplace(serial, std::move(batch));
  ++unreported_;
  if (const rd_kafka_resp_err_t error = producer_.send(node_.options.topic, {}, record, serial))
    node_.loop.post([this, serial, error] { take_report(serial, error); });
}

void KafkaLog::answer(uint64_t serial) {
  const auto found = sent_.find(serial);
  if (!found->second.is_delivered || found->second.results.size() < found->second.waiting.size()) return;
  Batch batch = std::move(sent_.extract(found).mapped());
  weight_ -= batch.weight;
  for (size_t i = 0; i < batch.waiting.size(); ++i) batch.waiting[i](batch.results[i]);
}

// A record's results come in order, and all stored or none. Those that come too late have had their refusal.
void KafkaLog::take_result(uint64_t serial, Work& work) {
  const auto found = sent_.find(serial);
  if (found == sent_.end()) return;
  if (!work.stored) return give_up(serial, RD_KAFKA_RESP_ERR__FS);
  found->second.results.push_back(std::move(work));
  answer(serial);
}

void KafkaLog::take_report(uint64_t serial, rd_kafka_resp_err_t error) {
  if (--unreported_ == 0) node_.loop.post([this] { send_gathered(); });
  const auto found = sent_.find(serial);
  if (found == sent_.end()) return;
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return give_up(serial, error);
  found->second.is_delivered = true;
  answer(serial);
}

void KafkaLog::give_up(uint64_t serial, rd_kafka_resp_err_t error) {
  last_failure_ = rd_kafka_err2str(error);
  const Batch batch = std::move(sent_.extract(serial).mapped());
  weight_ -= batch.weight;
  const std::string refusal =
      error != RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || batch.waiting.size() > 1
          ? ""
          : fmt::format("it is larger than a record of the log may be: {} MiB, or the topic's max.message.bytes",
                        KafkaOptions::kMaxRecordBytes >> 20);
  for (const Done& done : batch.waiting) refuse(done, refusal);
}

void KafkaLog::tick() {
  producer_.poll();
  // However slow the last record is, the next is not held back for long.
  send_gathered();
  const int64_t now = uptime_ms();
  while (!sent_.empty() && sent_.begin()->second.deadline_ms <= now)
    give_up(sent_.begin()->first, RD_KAFKA_RESP_ERR__TIMED_OUT);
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
  Batch batch = new_batch(RecordHead::Kind::kHeartbeat);
  Writer out(batch.plain);
  beat.write(out);
  batch.waiting.emplace_back([this](const Work& work) {
    heartbeat_due_ms_ = uptime_ms() + (work.stored ? kHeartbeatMs : 2 * kTickMs);
    set_ready(work.stored);
    if (work.stored) on_heartbeat_();
  });
  send(std::move(batch));
}

void KafkaLog::set_ready(bool ready) {
  if (is_ready_.exchange(ready) == ready) return;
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
    // One that is not ready is behind, and may not know that it no longer leads.
    const ReplicaState own = state().value_or(ReplicaState());
    if (is_ready_ && own.leader != 0 && is_snapshot_due(node_.options, own.leader == encrypter_.node()))
      log_event(Level::kInfo, "snapshot_taken", {{"snapshot", take_snapshot(store_, node_.options, stop).string()}});
    return kSecondMs;
  } catch (const std::exception& error) {
    if (!stop.stop_requested()) log_event(Level::kError, "snapshot_failed", {{"cause", error.what()}});
    return std::min(node_.options.snapshot_ms, kMinuteMs);
  }
}

}  // namespace precedent
