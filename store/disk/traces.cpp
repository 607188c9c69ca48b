#include "store/disk/traces.hpp"

#include <algorithm>

#include "engine/recall/key_source.hpp"

namespace precedent {

std::vector<MemoryOfCharge> memories_of(const Charge& charge, const Progress& progress) {
  std::vector<MemoryOfCharge> memories;
  for (const std::string& column : progress.keys) {
    if (const uint64_t id = KeySource(column).id_in(charge)) memories.push_back({id});
  }
  for (const CounterState& counter : progress.counters) {
    if (const std::optional<uint64_t> id = counter.memory_of(charge))
      memories.push_back({*id, !std::ranges::contains(counter.by, "card")});
  }
  return memories;
}

std::vector<Name> clearings_of(const Record& record) {
  std::vector<Name> names;
  for (const FollowUp& next : record.follow_ups) {
    if (next.kind == FollowUp::Kind::kCleared && !next.id.empty()) names.push_back(Name::of(next.id, true));
  }
  return names;
}

bool was_ever_fraud(const Record& record) {
  return std::ranges::any_of(record.follow_ups, [](const FollowUp& next) {
    return next.kind == FollowUp::Kind::kFraud || next.kind == FollowUp::Kind::kDenied;
  });
}

}  // namespace precedent
