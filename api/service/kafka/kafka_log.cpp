#include "api/service/kafka/kafka_log.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/service/http/log.hpp"

namespace precedent {

namespace {

constexpr int64_t kTickMs = 25;

}  // namespace

KafkaLog::KafkaLog(const Node& node, HeldStores& stores, size_t max_queue,
                   const std::function<void(size_t)>& on_heartbeat)
    : node_(node), sender_(node, max_queue), complaint_due_ms_(2 * node.options.timeout_ms) {
  for (HeldStore& store : stores.all()) {
    replicas_.emplace_back(node, sender_, store.partition, store.folder.path(), *store.commits,
                           [on_heartbeat, partition = store.partition] { on_heartbeat(partition); });
  }
  if (replicas_.size() < node.options.partitions) replies_.emplace(node, sender_);
  node.loop.post([this] { tick(); });
}

bool KafkaLog::can_reach(size_t partition) const {
  const auto held = std::ranges::find(replicas_, partition, &Replica::partition);
  return held != replicas_.end() ? held->is_ready()
                                 : hears_replies_ && std::ranges::any_of(replicas_, &Replica::is_ready);
}

bool KafkaLog::is_ready() const {
  return std::ranges::all_of(replicas_, &Replica::is_ready) && (!replies_ || hears_replies_);
}

void KafkaLog::append(size_t partition, Command command, Done done) {
  can_reach(partition) ? sender_.append(partition, command, std::move(done)) : refuse_command(done);
}

void KafkaLog::ask(size_t partition, std::string_view query, const Done& done) {
  can_reach(partition) ? sender_.send_alone(partition, RecordHead::Kind::kQuery, query, done) : refuse_command(done);
}

void KafkaLog::finish() { std::ranges::for_each(replicas_, &Replica::finish); }

void KafkaLog::tick() {
  sender_.tick();
  std::ranges::for_each(replicas_, &Replica::tick);
  if (replies_) watch_replies();
  node_.loop.after(kTickMs, [this] { tick(); });
}

void KafkaLog::watch_replies() {
  constexpr int64_t kComplaintMs = 10 * kSecondMs;
  const int64_t now = sender_.uptime_ms();
  if (!hears_replies_ && complaint_due_ms_ <= now) {
    complaint_due_ms_ = now + kComplaintMs;
    const std::string cause = replies_->trouble();
    log_event(
        Level::kWarning, "not_ready",
        {{"cause", cause.empty() ? "nothing comes back from the topic " + node_.options.replies_topic() : cause}});
  }
  if (replies_->is_reading() && probe_due_ms_ && *probe_due_ms_ <= now) {
    probe_due_ms_.reset();
    sender_.send_probe([this](const Work& work) {
      hears_replies_ = work.stored;
      probe_due_ms_ = sender_.uptime_ms() + (work.stored ? kSecondMs : 0);
    });
  }
  hears_replies_ = hears_replies_ && replies_->is_reading();
  // So that a partition which no node holds shows in the metrics, even without traffic.
  if (!is_ready() || now < watch_due_ms_) return;
  watch_due_ms_ = now + kComplaintMs;
  for (size_t partition = 0; partition < node_.options.partitions; ++partition)
    catch_up(partition, [](const Work& /*noted*/) {});
}

std::vector<CommandLog::Figure> KafkaLog::figures() const {
  uint64_t position = 0;
  uint64_t round = UINT64_MAX;
  uint64_t led = 0;
  uint64_t foreign = 0;
  uint64_t unpublished = 0;
  uint64_t unforwarded = 0;
  for (const Replica& replica : replicas_) {
    const ReplicaState own = replica.state();
    position += own.position;
    round = std::min(round, own.round);
    led += own.leader == sender_.node() ? 1U : 0U;
    foreign += replica.foreign_records();
    unpublished += own.outbox_next - own.outbox_published;
    unforwarded += replica.unforwarded();
  }
  return {{"log_ready", "Whether this node's heartbeats come back from the log in time.", is_ready() ? 1U : 0U},
          {"log_position", "Records of the log that its stores have applied.", position},
          {"log_round", "Times that the nodes have compared digests.", round},
          {"log_leader", "Partitions for which this node publishes answers and takes snapshots.", led},
          {"log_foreign_records", "Records in the log's topic that were not the cluster's.", foreign},
          {"log_silent_partitions", "Partitions that did not answer this node's last record in time.",
           sender_.silent_partitions()},
          {"answers_unpublished", "Answers that are not yet known to be in their topic.", unpublished},
          {"shared_changes_unforwarded", "Changes that are not yet known to be in the other partitions' logs.",
           unforwarded}};
}

}  // namespace precedent
