#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "api/service/commands/command_log.hpp"
#include "api/service/kafka/held_stores.hpp"
#include "api/service/kafka/replica.hpp"
#include "api/service/kafka/reply_reader.hpp"

namespace precedent {

// A cluster's log. A command is done only when it comes back from Kafka, by every node that holds its partition.
class KafkaLog final : public CommandLog {
 public:
  // `on_heartbeat` is told of each that came back, with its partition.
  KafkaLog(const Node& node, HeldStores& stores, size_t max_queue, const std::function<void(size_t)>& on_heartbeat);

  void append(size_t partition, Command command, Done done) override;
  void ask(size_t partition, std::string_view query, const Done& done) override;
  void finish() override;
  bool is_ready() const override;
  std::vector<Figure> figures() const override;

 private:
  bool can_reach(size_t partition) const;
  void tick();
  void watch_replies();

  const Node node_;
  Sender sender_;
  std::deque<Replica> replicas_;
  // These are for a node that does not hold every partition.
  std::optional<ReplyReader> replies_;
  bool hears_replies_ = false;
  std::optional<int64_t> probe_due_ms_ = 0;  // Absent while one is under way.
  int64_t complaint_due_ms_;
  int64_t watch_due_ms_ = 0;
};

}  // namespace precedent
