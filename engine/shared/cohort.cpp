#include "engine/shared/cohort.hpp"

namespace precedent::cohort {
namespace {

constexpr size_t kCapacity = 4096;
constexpr int64_t kWantedSpanMs = 60 * kDayMs;
constexpr size_t kInsertsPerStep = 24;  // The charge that starts a step waits for them.

}  // namespace

void offer(SharedStorage& shared, const Entry& entry, Vector vector) {
  const Progress& progress = shared.progress();
  if (entry.sequence / progress.partition.count % progress.cohort_stride == 0 && entry.is_spending() &&
      !entry.over_daily_limit && !entry.no_rate)
    shared.cohort().add(entry, vector);
}

void maintain(SharedStorage& shared) {
  Memory& members = shared.cohort();
  if (members.size() >= kCapacity) {
    uint64_t& stride = shared.progress().cohort_stride;
    const auto middle = static_cast<uint32_t>(members.size() / 2);
    const std::span<const uint32_t> by_time = members.until(kDistantFutureMs);
    const int64_t span_ms = 2 * (members[by_time.back()].time_ms - members[by_time[middle]].time_ms);
    if (span_ms < kWantedSpanMs) {
      stride *= 2;
      members.remove_if([](uint32_t slot) { return slot % 2 == 1; });
    } else {
      if (span_ms > 3 * kWantedSpanMs && stride > 1) stride /= 2;
      members.remove_if([&](uint32_t slot) { return slot < middle; });
    }
  }
  members.extend_graph(kInsertsPerStep);
}

}  // namespace precedent::cohort
