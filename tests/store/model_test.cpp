#include <memory>
#include <vector>

#include "store/format/record_codec.hpp"
#include "store/maintenance/verify.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

// The next thing to happen to a charge that has been sent before.
Event revisit(const Event& earlier, Random& random) {
  Event event = earlier;
  if (random.chance(0.3)) return event;
  if (random.chance(0.9))
    return follow_up_of(earlier, static_cast<FollowUp::Kind>(random.below(FollowUp::kNames.size())));
  event.record.charge.amount.ticks += 1;
  return event;
}

}  // namespace

TEST_CASE("The store agrees with a plain reference through retries, labels, erasures, evictions and reopenings") {
  const bool graphs = GENERATE(false, true);
  for (uint64_t seed = 0; seed < rounds(2); ++seed) {
    CAPTURE(graphs, seed);
    const StoreOptions options{.graph_from = graphs ? 0U : 20'000U, .cache_bytes = 40'000};
    const Scratch scratch;
    Random random(seed);
    MemoryRig reference({}, trained_rulebook());
    auto real = std::make_unique<DiskRig>(scratch / "store", options);
    const std::vector<Event> charges = population(seed, 12, 1500, true);
    size_t differing = 0;
    for (size_t sent = 0; sent < charges.size();) {
      if (random.chance(0.004)) {
        real.reset();
        real = std::make_unique<DiskRig>(scratch / "store", options);
      } else if (random.chance(0.004)) {
        const CardKey card = charges[random.below(sent + 1)].record.charge.card;
        const Event erasure = Event::of(Event::Kind::kErase, {{"test", kStartMs}, {card}});
        REQUIRE(real->run(erasure).erased_charges == reference.run(erasure).erased_charges);
      }
      Event event = sent > 0 && random.chance(0.3) ? revisit(charges[random.below(sent)], random) : charges[sent++];
      if (event.record.charge.id == charges[sent - 1].record.charge.id && random.chance(0.05))
        event.record.charge.time.unix_ms -= 5 * kDayMs;
      const Event expected = reference.run(event);
      const Event found = real->run(event);
      REQUIRE(found.status == expected.status);
      REQUIRE((found.record.follow_ups == expected.record.follow_ups));
      // A stored answer has its signals rounded.
      const auto as_given = [&](const Record& record) {
        const bool is_new = event.is_scored() && found.status != Event::Status::kRepeated;
        return whole_answer(is_new ? record.answer
                                   : codec::decode_record(codec::encode_record(record), {}, record.sequence).answer);
      };
      if (!graphs) REQUIRE(as_given(found.record) == as_given(expected.record));
      differing += static_cast<size_t>(as_given(found.record) != as_given(expected.record));
    }
    // A graph owes only its recall.
    CHECK(differing <= (graphs ? charges.size() / 100 : 0));
    CHECK(verify(scratch / "store").faults.empty());
  }
}

}  // namespace precedent::test
