#include "api/service/kafka/follower.hpp"

#include <bit>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/http/log.hpp"
#include "api/service/kafka/log_format.hpp"
#include "api/service/kafka/log_start.hpp"
#include "api/service/kafka/partition_reader.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

constexpr std::string_view kRestoreAdvice =
    "Move this node's store away, and start it with a --snapshots folder that has a recent one, or from `precedent "
    "restore` of another node's backup";

void check_format(const RecordHead& head, uint64_t offset) {
  if (!head.is_too_new()) return;
  throw InputError(
      fmt::format("record {} of the log has format {}, and this program reads up to {}. Upgrade this node, "
                  "and it will go on from there",
                  offset, head.format, kLogFormat));
}

}  // namespace

Follower::Follower(const Node& node, size_t partition, GroupCommit& commits, ResultListeners listeners)
    : node_(node),
      settings_(shared_settings(node.config, node.options)),
      partition_(partition),
      commits_(commits),
      listeners_(std::move(listeners)),
      client_(std::in_place, node.options, PartitionReader::properties()),
      decrypter_(node.hashing_key),
      thread_("follower", [this](const std::stop_token& stop) { return try_following(stop); }) {}

int64_t Follower::try_following(const std::stop_token& stop) {
  constexpr int64_t kPauseMs = 100;
  try {
    if (std::exchange(was_silent_, false)) client_.emplace(node_.options, PartitionReader::properties());
    rd_kafka_poll(client_->get(), 0);
    follow(stop);
    return 0;
  } catch (const KafkaError& error) {
    trouble_.set(error.what());
    return kPauseMs;
  } catch (const DamageError&) {
    node_.loop.fail(std::current_exception());
  } catch (const StoreError& error) {
    trouble_.set(error.what());
    return kPauseMs;
  } catch (...) {
    node_.loop.fail(std::current_exception());
  }
  return kDayMs;
}

// What was given to a store that then failed is read again.
void Follower::read_position() {
  const uint64_t failures = commits_.figures().failures;
  if (failures_ == failures) return;
  const std::unique_ptr<Database> view = commits_.view();
  const ReplicaState state = ReplicaState::of(*view).value_or(ReplicaState());
  has_rulebook_ = works_.emplace(node_, listeners_, partition_, *view).has_rulebook();
  failures_ = failures;
  cluster_ = state.cluster;
  position_ = state.position;
  last_record_ = state.last_record;
  serials_.clear();
}

// A broker that has only just started, or just become the leader, may be behind for a moment.
void Follower::refuse_if_lasting(std::optional<int64_t> since_ms, const std::string& cause) {
  constexpr int64_t kPatienceMs = 5 * kSecondMs;
  missing_since_ms_ = since_ms.value_or(now_ms());
  if (now_ms() - *missing_since_ms_ < kPatienceMs) throw KafkaError(cause);
  throw InputError(cause +
                   ". Check --kafka and --topic. If the log is lost, start a new cluster from the store that "
                   "is furthest on, with `precedent detach` and `precedent seed`");
}

LogBounds Follower::open_log() {
  const KafkaOptions& options = node_.options;
  const std::optional<int64_t> missing_since_ms = std::exchange(missing_since_ms_, std::nullopt);
  const std::optional<TopicShape> shape = cluster_ == 0 ? find_or_create_log(*client_, options, partition_)
                                                        : find_topic(*client_, options.topic, partition_);
  if (!shape || std::cmp_less(shape->partitions, options.partitions))
    refuse_if_lasting(missing_since_ms, fmt::format("this store is a replica, and the topic {} does not exist{}",
                                                    options.topic, shape ? " with all its partitions" : ""));
  if (!has_checked_topic_) {
    const std::optional<int64_t> kept_ms = check_log_topic(*client_, options, *shape);
    has_checked_topic_ = true;
    const size_t unused = static_cast<size_t>(shape->partitions) - options.partitions;
    Json fields{
        {"topic", options.topic}, {"partition", partition_}, {"replicas", shape->replicas}, {"position", position_}};
    if (kept_ms) fields["events_kept_hours"] = static_cast<double>(*kept_ms) / kHourMs;
    if (!kept_ms) fields["unchecked"] = "the brokers do not tell the topic's settings";
    if (unused > 0) fields["unused_partitions"] = unused;
    log_event(kept_ms && shape->replicas > 2 && unused == 0 ? Level::kInfo : Level::kWarning, "log_opened", fields);
  }
  const LogBounds bounds = bounds_of(*client_, options.topic, partition_);
  if (bounds.first > position_) {
    throw InputError(fmt::format("the log in {} has expired up to offset {}, and this store is only at {}. {}",
                                 options.topic, bounds.first, position_, kRestoreAdvice));
  }
  if (cluster_ != 0 && bounds.end < std::max<uint64_t>(position_, 1)) {
    refuse_if_lasting(missing_since_ms, fmt::format("this store has applied {} records, and the log in {} ends at {}",
                                                    position_, options.topic, bounds.end));
  }

  // No node writes to any partition before all have their first record.
  if (cluster_ == 0) {
    Encrypter encrypter(node_.hashing_key);
    start_log(*client_, options, encrypter.encrypt(LogStart{false, settings_}.record(encrypter.node())));
  }
  return bounds;
}

void Follower::follow(const std::stop_token& stop) {
  constexpr int kWaitMs = 50;
  constexpr size_t kMostAtOnce = 512;
  constexpr size_t kMostQueued = 4096;
  read_position();
  const LogBounds bounds = open_log();
  // The last record is read again, if the log still has it, to be sure that this is the same log.
  next_offset_ = position_ > bounds.first ? position_ - 1 : position_;
  if (position_ > 0 && next_offset_ == position_) joined_ = cluster_;
  const PartitionReader reader(*client_, node_.options.topic, partition_, next_offset_);
  trouble_.set("");

  std::vector<Work> works;
  const auto offer = [&] {
    if (!works.empty() && !commits_.offer_in_order(std::exchange(works, {}), failures_.value_or(0)))
      throw StoreError("the store cannot be written");
  };
  for (int64_t silent_ms = 0; !stop.stop_requested();) {
    const GroupCommit::Figures store = commits_.figures();
    if (store.failures != failures_) return;
    if (store.queued > kMostQueued) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      continue;
    }
    try {
      for (size_t events = 0; events < kMostAtOnce;) {
        const KafkaMessage message = reader.next(events == 0 ? kWaitMs : 0);
        if (!message) break;
        const size_t taken = works.size();
        take(*message, works);
        ++events;
        for (const Work& work : std::span(works).subspan(taken)) events += work.events.size();
      }
    } catch (...) {
      offer();
      throw;
    }
    if (works.empty()) rd_kafka_poll(client_->get(), 0);
    // A log has heartbeats every second, and a consumer whose topic has been deleted reports nothing.
    silent_ms = works.empty() ? silent_ms + kWaitMs : 0;
    was_silent_ = silent_ms > 2 * kSecondMs + node_.options.timeout_ms;
    if (was_silent_) client_->check(RD_KAFKA_RESP_ERR__TIMED_OUT, "read the log");
    offer();
  }
}

void Follower::take(const rd_kafka_message_t& message, std::vector<Work>& works) {
  const auto offset = static_cast<uint64_t>(message.offset);
  const std::string& topic = node_.options.topic;
  // The end of a stray writer's transaction takes an offset, and is never delivered. Expiry is an error and not a gap,
  // and compaction removes whole segments.
  constexpr uint64_t kMostMarkers = 64;
  const bool may_skip = next_offset_ > 0 && next_offset_ >= position_;
  if (offset < next_offset_ || offset > next_offset_ + (may_skip ? kMostMarkers : 0)) {
    throw InputError(fmt::format("the log in {} goes from offset {} to {}: records are missing. {}", topic,
                                 next_offset_, offset, kRestoreAdvice));
  }
  next_offset_ = offset + 1;
  const uint64_t hash = quick_hash(payload_of(message));
  if (offset < position_) {
    if (hash != last_record_) {
      throw InputError(
          fmt::format("the log in {} is not the one that this store followed: its record {} is another. "
                      "Check --kafka and --topic. {}",
                      topic, offset, kRestoreAdvice));
    }
    joined_ = cluster_;
    return;
  }
  const std::optional<Decrypter::Decrypted> record = decrypter_.decrypt(payload_of(message));
  std::vector<Work> own;
  if (offset == 0) own.push_back(join(record));
  if (!record) return note_foreign(offset);
  if (offset > 0) own = works_in(*record, offset);
  for (Work& work : own) {
    if (!work.from_log) work.from_log.emplace();
    work.from_log->offset = offset;
    work.from_log->node = node_of(record->session);
    work.from_log->serial = record->serial;
    work.from_log->hash = last_record_ = hash;
    position_ = offset + 1;
    works.push_back(std::move(work));
  }
}

Work Follower::join(const std::optional<Decrypter::Decrypted>& first) {
  const std::string& topic = node_.options.topic;
  if (!first) {
    throw InputError(
        fmt::format("the topic {} was not started with this hashing key. Give every node the same "
                    "PRECEDENT_HASH_KEY, and the log a topic of its own",
                    topic));
  }
  Reader in(first->plain);
  const RecordHead head = RecordHead::read(in);
  check_format(head, 0);
  if (head.kind != RecordHead::Kind::kStart || (cluster_ != 0 && head.cluster != cluster_))
    throw InputError(
        fmt::format("the log in {} is another cluster's than this store's. Check --kafka and --topic", topic));
  const LogStart start = LogStart::read(in);
  if (start.from_snapshot && cluster_ == 0)
    throw InputError(fmt::format("the cluster in {} began with a store that was not empty. {}", topic, kRestoreAdvice));
  check_shared_settings(settings_, start.settings);
  joined_ = cluster_ = head.cluster;
  Work work;
  work.task = [state = ReplicaState{head.cluster, start.settings}](
                  Work& /*own*/, DiskStore& store, Engine& /*engine*/) { state.save(store.database()); };
  return work;
}

std::vector<Work> Follower::works_in(const Decrypter::Decrypted& record, uint64_t offset) {
  Reader in(record.plain);
  const RecordHead head = RecordHead::read(in);
  if (head.kind == RecordHead::Kind::kStart) return {};
  // Shared changes have numbers of their own, by which copies are known.
  if (head.cluster != cluster_ || (!head.is_too_new() && head.partition != partition_) ||
      (head.kind != RecordHead::Kind::kShared && !is_new(record))) {
    note_foreign(offset);
    return {};
  }
  check_format(head, offset);
  try {
    std::vector<Work> works = works_->of(record, head, in);
    has_rulebook_ = works_->has_rulebook();
    return works;
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("this program cannot use record {} of the log, which a newer one may have written: {}. "
                    "Upgrade this node, and it will go on from there",
                    offset, error.what()));
  }
}

// A copy of a record, as a mirror or an operator might write, must not erase or label again. Nor is one done that was
// overtaken: its sender has given it up.
bool Follower::is_new(const Decrypter::Decrypted& record) {
  const uint64_t node = node_of(record.session);
  auto last = serials_.find(node);
  if (last == serials_.end()) last = serials_.emplace(node, read_last_serial(*commits_.view(), node)).first;
  if (record.serial <= last->second) return false;
  last->second = record.serial;
  return true;
}

// Every node passes over the same ones, so a stray writer stops nobody.
void Follower::note_foreign(uint64_t offset) {
  if (!std::has_single_bit(++foreign_records_)) return;
  log_event(Level::kWarning, "foreign_record",
            {{"partition", partition_},
             {"offset", offset},
             {"so_far", foreign_records()},
             {"cause", "something else writes to the log's topic, or a record came late or twice"}});
}

}  // namespace precedent
