#include <catch2/catch.hpp>
#include <set>
#include <string>
#include <utility>

#include "engine/base/random.hpp"
#include "store/waiting_room.hpp"

namespace precedent::test {

TEST_CASE("Waiting records come due by time and then by sequence, whatever order they came in") {
  const double share_out_of_order = GENERATE(0.0, 0.1, 1.0);
  Random random(1);
  WaitingRoom room;
  std::set<std::pair<int64_t, uint64_t>> expected;
  Record taken;
  const auto take_before = [&](int64_t time_ms) {
    for (; !expected.empty() && expected.begin()->first < time_ms; expected.erase(expected.begin())) {
      REQUIRE(room.take_due(time_ms, taken));
      REQUIRE(taken.sequence == expected.begin()->second);
    }
    REQUIRE_FALSE(room.take_due(time_ms, taken));
  };
  for (uint64_t sequence = 0; sequence < 3000; ++sequence) {
    const auto now_ms = static_cast<int64_t>(sequence / 3);
    const int64_t due_ms = now_ms + (random.chance(share_out_of_order) ? random.between(0, 40) : 20);
    Record record;
    record.sequence = sequence;
    record.charge.id = std::to_string(sequence);
    record.awaited.push_back({.kind = FollowUp::Kind::kFraud, .arrived_ms = due_ms});
    room.update(record);
    expected.emplace(due_ms, sequence);
    take_before(random.chance(0.01) ? now_ms + 50 : now_ms);
  }
  take_before(2000);
}

}  // namespace precedent::test
