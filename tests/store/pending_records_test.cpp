#include <set>
#include <string>
#include <utility>

#include "store/pending_records.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/properties.hpp"

namespace precedent::test {

TEST_CASE("Waiting records come due by time and then by sequence, whatever order they came in") {
  CHECK(rc::check([] {
    const int64_t out_of_order = *rc::gen::element(1000, 10, 1);
    PendingRecords pending;
    std::set<std::pair<int64_t, uint64_t>> expected;
    Record taken;
    const auto take_before = [&](int64_t time_ms) {
      for (; !expected.empty() && expected.begin()->first < time_ms; expected.erase(expected.begin())) {
        RC_ASSERT(pending.take_due(time_ms, taken));
        RC_ASSERT(taken.sequence == expected.begin()->second);
      }
      RC_ASSERT_FALSE(pending.take_due(time_ms, taken));
    };
    for (uint64_t sequence = 0; sequence < 300; ++sequence) {
      const auto now_ms = static_cast<int64_t>(sequence / 3);
      const int64_t due_ms = now_ms + (one_in(out_of_order) ? any_between(0, 40) : 20);
      Record record;
      record.sequence = sequence;
      record.charge.id = std::to_string(sequence);
      record.awaited.push_back({.kind = FollowUp::Kind::kFraud, .arrived_ms = due_ms});
      pending.update(record);
      expected.emplace(due_ms, sequence);
      take_before(one_in(100) ? now_ms + 50 : now_ms);
    }
    take_before(2000);
  }));
}

}  // namespace precedent::test
