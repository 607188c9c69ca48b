#include "engine/recall/eviction.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

namespace precedent {
namespace {

constexpr size_t kAlwaysRecent = 2048;  // As far back as the signals of recent activity read.
constexpr size_t kLeastPerDay = 16;

// The largest number of entries a day that fits in `room`, and at least kLeastPerDay.
size_t daily_quota(std::span<const std::span<uint32_t>> days, size_t room) {
  size_t low = kLeastPerDay;
  for (size_t high = std::max(room, low); low < high;) {
    const size_t middle = (low + high + 1) / 2;
    size_t total = 0;
    for (const std::span<uint32_t> day : days) total += std::min(day.size(), middle);
    total <= room ? low = middle : high = middle - 1;
  }
  return low;
}

}  // namespace

void drop_before(Memory& memory, int64_t horizon_ms) {
  const std::span<const uint32_t> by_time = memory.until(kDistantFutureMs);
  if (by_time.empty() || memory[by_time.front()].time_ms >= horizon_ms) return;
  memory.remove_if([&](uint32_t slot) { return memory[slot].time_ms < horizon_ms; });
}

void evict_excess(Memory& card, size_t max_charges) {
  if (card.size() <= max_charges + max_charges / 4) return;
  const size_t recent = std::min(kAlwaysRecent, max_charges / 4);
  const std::span<const uint32_t> by_time = card.until(kDistantFutureMs);
  std::vector<uint32_t> older(by_time.begin(), by_time.end() - static_cast<ptrdiff_t>(recent));
  std::vector<std::span<uint32_t>> days;  // Latest first.
  const auto day_of = [&](uint32_t slot) { return floor_div(card[slot].time_ms, kDayMs); };
  for (auto end = older.end(); end != older.begin(); end -= std::ssize(days.back()))
    days.emplace_back(std::ranges::lower_bound(older.begin(), end, day_of(*(end - 1)), {}, day_of), end);

  size_t room = max_charges - recent;
  const size_t quota = daily_quota(days, room);
  std::vector<bool> evicted(card.size());
  for (const std::span<uint32_t> day : days) {
    const size_t kept = std::min({day.size(), quota, room});
    room -= kept;
    if (kept == day.size()) continue;
    // Of a crowded day, those that stay are the likeliest to be the cardholder's own.
    std::ranges::sort(day, {}, [&](uint32_t slot) {
      const Entry& entry = card[slot];
      return std::tuple(!entry.vouches(kDistantFutureMs), entry.label != Label::kGenuine, entry.score, slot);
    });
    for (const uint32_t slot : day.subspan(kept)) evicted[slot] = true;
  }
  // Rules count confirmed frauds, and a busy card must not outrun its block.
  size_t spared = 0;
  for (auto slot = by_time.rbegin(); slot != by_time.rend() && spared < max_charges / 8; ++slot) {
    if (card[*slot].label != Label::kFraud || !evicted[*slot]) continue;
    evicted[*slot] = false;
    ++spared;
  }
  card.remove_if([&](uint32_t slot) -> bool { return evicted[slot]; });
}

}  // namespace precedent
