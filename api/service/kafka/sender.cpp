#include "api/service/kafka/sender.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/service/commands/command_codec.hpp"
#include "api/service/commands/result_codec.hpp"
#include "api/service/http/log.hpp"

namespace precedent {

Sender::Sender(const Node& node, size_t max_queue)
    : node_(node),
      max_queue_(max_queue),
      reply_to_(node.options.held().front()),
      replies_topic_(node.options.replies_topic()),
      encrypter_(node.hashing_key),
      queues_(node.options.partitions),
      producer_(
          node.options, [this](uint64_t serial, rd_kafka_resp_err_t error) { take_report(serial, error); },
          [this] { node_.loop.post([this] { producer_.poll(); }); }) {
  for (const size_t partition : node.options.held()) queues_[partition].is_held = true;
}

int64_t Sender::uptime_ms() const {
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - started_).count();
}

size_t Sender::silent_partitions() const {
  return static_cast<size_t>(std::ranges::count(queues_, true, &Queue::is_silent));
}

Sender::Batch Sender::new_batch(size_t partition, RecordHead::Kind kind, size_t padding) const {
  Batch batch{.partition = partition, .deadline_ms = uptime_ms() + node_.options.timeout_ms};
  Writer out(batch.plain);
  RecordHead{
      cluster_, kLogFormat, kind, partition, queues_[partition].is_held ? std::nullopt : std::optional(reply_to_),
      padding}
      .write(out);
  return batch;
}

void Sender::append(size_t partition, const Command& command, Done done) {
  // A larger command goes alone, so that only it is refused if the topic cannot take it.
  constexpr size_t kMostGatheredBytes = 256 << 10;
  // And if the topic does take it, it must also take the slightly larger record that tells the other partitions.
  constexpr size_t kPadding = 64;
  Queue& queue = queues_.at(partition);
  const size_t weight = std::max<size_t>(command.events.size(), 1);
  if (!command.is_urgent() && queue.weight > 0 && queue.weight + weight > max_queue_) return refuse_command(done);
  command_bytes_.clear();
  Writer out(command_bytes_);
  write_command(out, command);
  Batch& gathered = queue.gathered;
  if (gathered.plain.size() + command_bytes_.size() > kMostGatheredBytes) send_gathered(partition);
  if (gathered.waiting.empty()) {
    gathered =
        new_batch(partition, RecordHead::Kind::kCommands, command_bytes_.size() > kMostGatheredBytes ? kPadding : 0);
    // By then the loop has read the other requests that are ready.
    if (queue.unreported == 0) node_.loop.post([this, partition] { send_gathered(partition); });
  }
  gathered.plain += command_bytes_;
  gathered.waiting.push_back(std::move(done));
  gathered.weight += weight;
  queue.weight += weight;
}

void Sender::send_alone(size_t partition, RecordHead::Kind kind, std::string_view body, Done done) {
  Batch batch = new_batch(partition, kind);
  batch.plain += body;
  batch.waiting.push_back(std::move(done));
  send(std::move(batch));
}

void Sender::send_gathered(size_t partition) {
  Batch& gathered = queues_[partition].gathered;
  if (!gathered.waiting.empty()) send(std::exchange(gathered, {}));
}

// Nobody is answered before it returns, even if the producer refuses the record at once.
void Sender::send(Batch batch) {
  const uint64_t serial = encrypter_.next_serial();
  const size_t partition = batch.partition.value_or(0);
  const std::string_view record = encrypter_.encrypt(std::exchange(batch.plain, {}));
  sent_.emplace(serial, std::move(batch));
  unreported_.emplace(serial, partition);
  ++queues_[partition].unreported;
  if (const rd_kafka_resp_err_t error = producer_.send(node_.options.topic, partition, {}, record, serial))
    node_.loop.post([this, serial, error] { take_report(serial, error); });
}

// Its key lets the other nodes that read there pass over it without decrypting it.
rd_kafka_resp_err_t Sender::send_reply(const Asker& asker, std::string_view results, uint64_t tag) {
  std::string key;
  Writer(key).fixed(asker.node);
  std::string plain;
  Writer out(plain);
  RecordHead{.cluster = cluster_, .kind = RecordHead::Kind::kReply}.write(out);
  out.fixed(asker.node);
  out.count(asker.serial);
  return producer_.send(replies_topic_, asker.reply_to, key, encrypter_.encrypt(plain.append(results)), tag);
}

// If it is lost, the asker hears from another node that holds the partition, or gives up.
void Sender::reply(const Asker& asker, std::string_view results) { send_reply(asker, results, 0); }

void Sender::send_probe(Done done) {
  const uint64_t serial = encrypter_.next_serial();
  sent_.emplace(serial, Batch{.deadline_ms = uptime_ms() + node_.options.timeout_ms, .waiting = {std::move(done)}});
  std::string results;
  Writer out(results);
  write_result(out, {});
  send_reply({node(), serial, reply_to_}, results, serial);
}

Sender::Batch Sender::take_out(uint64_t serial, bool is_silent) {
  Batch batch = std::move(sent_.extract(serial).mapped());
  if (batch.partition) {
    queues_[*batch.partition].weight -= batch.weight;
    queues_[*batch.partition].is_silent = is_silent;
  }
  return batch;
}

void Sender::answer(uint64_t serial) {
  if (const Batch& sent = sent_.at(serial); !sent.is_delivered || sent.results.size() < sent.waiting.size()) return;
  Batch batch = take_out(serial, false);
  for (size_t i = 0; i < batch.waiting.size(); ++i) batch.waiting[i](batch.results[i]);
}

void Sender::take_result(uint64_t serial, Work& work) {
  const auto found = sent_.find(serial);
  if (found == sent_.end()) return;
  if (!work.stored) return give_up(serial, RD_KAFKA_RESP_ERR__FS);
  found->second.results.push_back(std::move(work));
  answer(serial);
}

// Every node that holds the partition replies, and the first is taken.
void Sender::take_reply(uint64_t serial, std::string_view results) {
  const auto found = sent_.find(serial);
  if (found == sent_.end() || !found->second.results.empty()) return;
  try {
    std::vector<Work> works;
    for (Reader in(results); works.size() < found->second.waiting.size();) works.push_back(read_result(in));
    found->second.results = std::move(works);
  } catch (const std::exception& error) {
    return log_event(Level::kError, "reply_unreadable", {{"cause", error.what()}});
  }
  answer(serial);
}

void Sender::take_report(uint64_t serial, rd_kafka_resp_err_t error) {
  if (const auto entry = unreported_.extract(serial); entry && --queues_[entry.mapped()].unreported == 0)
    node_.loop.post([this, partition = entry.mapped()] { send_gathered(partition); });
  const auto found = sent_.find(serial);
  if (found == sent_.end()) return;
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return give_up(serial, error);
  found->second.is_delivered = true;
  answer(serial);
}

void Sender::give_up(uint64_t serial, rd_kafka_resp_err_t error) {
  last_failure_ = rd_kafka_err2str(error);
  const bool is_too_large = error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
  const Batch batch = take_out(serial, !is_too_large);
  const std::string refusal =
      !is_too_large || batch.waiting.size() > 1
          ? ""
          : fmt::format("it is larger than a record of the log may be: {} MiB, or the topic's max.message.bytes",
                        KafkaOptions::kMaxRecordBytes >> 20);
  for (const Done& done : batch.waiting) refuse_command(done, refusal);
}

void Sender::tick() {
  producer_.poll();
  // However slow the last record is, the next is not held back for long.
  for (size_t partition = 0; partition < queues_.size(); ++partition) send_gathered(partition);
  const int64_t now = uptime_ms();
  while (!sent_.empty() && sent_.begin()->second.deadline_ms <= now)
    give_up(sent_.begin()->first, RD_KAFKA_RESP_ERR__TIMED_OUT);
}

}  // namespace precedent
