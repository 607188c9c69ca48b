#include "api/offline/replay/partitioned_engine.hpp"

#include <algorithm>
#include <utility>

#include "engine/base/units.hpp"

namespace precedent {

PartitionedEngine::Part::Part(const Config& config, const Rulebook& rulebook, Partition partition)
    : storage(config.store) {
  storage.progress().partition = partition;
  storage.progress().next_sequence = partition.index;
  engine.emplace(config.settings, rulebook, storage);
}

PartitionedEngine::PartitionedEngine(const Config& config, const Rulebook& rulebook, size_t count) {
  for (size_t index = 0; index < count; ++index) parts_.emplace_back(config, rulebook, Partition{index, count});
}

void PartitionedEngine::apply(size_t partition, Event& event) {
  Part& part = parts_[partition];
  part.engine->apply(event);
  std::vector<SharedChange> changes = part.storage.take_shared();
  if (changes.empty()) return;
  delayed_.push_back(
      {now_ms_ + kSecondMs,
       Event::of(Event::Kind::kShared, {.author = {}, .partition = partition, .shared = std::move(changes)})});
}

void PartitionedEngine::deliver(int64_t until_ms) {
  for (; !delayed_.empty() && delayed_.front().due_ms <= until_ms; delayed_.pop_front()) {
    Event& event = delayed_.front().event;
    for (size_t partition = 0; partition < parts_.size(); ++partition) {
      if (partition != event.operation->partition) apply(partition, event);
    }
  }
}

void PartitionedEngine::take(Event& event) {
  if (event.is_scored()) {
    now_ms_ = std::max(now_ms_, event.record.charge.time.unix_ms);
    deliver(now_ms_);
    return apply(Partition::of(parts_.front().storage.owner(event.record.charge.card), parts_.size()), event);
  }
  const Event sent = event;
  for (size_t partition = 0; partition < parts_.size(); ++partition) {
    apply(partition, event = sent);
    if (!event.is_operation() && event.status != Event::Status::kUnknown) return;
  }
}

void PartitionedEngine::apply(std::span<Event> events) {
  for (Event& event : events) take(event);
  for (Part& part : parts_) part.storage.commit();
}

}  // namespace precedent
