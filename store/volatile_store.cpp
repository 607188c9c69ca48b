#include "store/volatile_store.hpp"

#include "store/index/hybrid_index.hpp"

namespace precedent {

VolatileStore::VolatileStore(const StoreOptions& options)
    : graph_from_(options.graph_from),
      cohort_(std::make_unique<HybridIndex>(0)),
      known_frauds_(std::make_unique<HybridIndex>(0)) {}

Memory& VolatileStore::memory(const CardKey& owner) {
  auto found = cards_.find(owner);
  if (found == cards_.end()) found = cards_.emplace(owner, std::make_unique<HybridIndex>(graph_from_)).first;
  touched_.push_back(&found->second);
  return found->second;
}

std::optional<Record> VolatileStore::find(std::string_view id) {
  if (waiting_.empty()) return std::nullopt;
  const auto found = waiting_.find(std::string(id));
  return found == waiting_.end() ? std::nullopt : std::optional(found->second);
}

void VolatileStore::update(const Record& record) {
  if (!record.awaited.empty()) {
    // Of the answer, only the decision bears on what a follow-up does.
    Record& kept = waiting_[record.charge.id];
    kept.charge = record.charge;
    kept.sequence = record.sequence;
    kept.answer.decision = record.answer.decision;
    kept.follow_ups = record.follow_ups;
    kept.awaited = record.awaited;
    due_.push({record.awaited.front().arrived_ms, record.sequence, record.charge.id});
  } else if (!record.follow_ups.empty()) {
    waiting_.erase(record.charge.id);
  }
}

std::optional<std::string> VolatileStore::take_due(int64_t time_ms) {
  if (due_.empty() || due_.top().time_ms >= time_ms) return std::nullopt;
  std::string id = due_.top().id;
  due_.pop();
  return id;
}

void VolatileStore::commit() {
  for (Memory* memory : touched_) memory->mark_saved();
  touched_.clear();
  cohort_.mark_saved();
  known_frauds_.mark_saved();
}

}  // namespace precedent
