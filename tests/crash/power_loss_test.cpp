#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/errors.hpp"
#include "store/format/record_codec.hpp"
#include "store/maintenance/verify.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/faulty_disk.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

struct Aftermath {
  size_t cuts = 0;
  size_t lost = 0;  // Charges that were acknowledged and are not there.
  std::string difference;
};

// Sends charges until the power fails, also in recovery, and then sends again whatever was not acknowledged.
Aftermath run_through_power_cuts(uint64_t seed, bool sync) {
  const Scratch scratch;
  const StoreOptions options{.graph_from = 20};
  const std::vector<Event> events = population(seed, 8, 600, true);
  Random random(seed);
  FaultyDisk disk;
  Aftermath aftermath;
  std::vector<bool> repeated;
  std::vector<std::string> answers;
  for (; answers.size() < events.size() && aftermath.lost == 0; ++aftermath.cuts) {
    disk.fail_after(random.between(1, 90));
    try {
      DiskRig rig(scratch / "store", options, {}, disk.options(sync));
      for (size_t i = 0; i < answers.size(); ++i)
        aftermath.lost += static_cast<size_t>(!rig.store.find(events[i].record.charge.id));
      while (answers.size() < events.size() && aftermath.lost == 0) {
        const auto batch =
            std::span(events).subspan(answers.size(), std::min(random.below(6) + 1, events.size() - answers.size()));
        for (const Event& event : rig.run(batch)) {
          repeated.push_back(event.status == Event::Status::kRepeated);
          answers.push_back(whole_answer(event.record.answer));
        }
      }
    } catch (const StoreError& error) {
      if (sync) REQUIRE_THAT(error.what(), contains("the test's disk"));
      aftermath.lost +=
          static_cast<size_t>(std::string_view(error.what()).find("is damaged") != std::string_view::npos);
    }
    disk.lose_power(random);
  }
  if (aftermath.lost > 0) return aftermath;
  // One that was stored and never acknowledged comes back with its signals as they are stored.
  std::vector<Event> expected = uninterrupted(events, options);
  for (size_t i = 0; i < expected.size(); ++i) {
    Record& record = expected[i].record;
    if (repeated[i]) record = codec::decode_record(codec::encode_record(record), record.charge.card, record.sequence);
  }
  aftermath.difference = first_difference(answers, answers_of(expected));
  CHECK(verify(scratch / "store").faults.empty());
  return aftermath;
}

}  // namespace

TEST_CASE("Power loss takes no acknowledged charge and changes no answer") {
  size_t cuts = 0;
  for (uint64_t seed = 0; seed < rounds(4); ++seed) {
    CAPTURE(seed);
    const Aftermath aftermath = run_through_power_cuts(seed, true);
    CHECK(aftermath.lost == 0);
    CHECK_THAT(aftermath.difference, Catch::Matchers::Equals(""));
    cuts += aftermath.cuts;
  }
  CHECK(cuts > 20);
  if (rounds(1) > 1) WARN(cuts << " power cuts");
}

TEST_CASE("The same test finds losses when syncing is off") { CHECK(run_through_power_cuts(0, false).lost > 0); }

}  // namespace precedent::test
