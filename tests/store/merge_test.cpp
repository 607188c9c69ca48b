#include <array>

#include "store/maintenance/verify.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("Two spellings of a card merge into one memory, with their reissues, and are erased as one") {
  const Scratch scratch;
  DiskRig rig(scratch / "store", {.graph_from = 20});
  for (int day = 0; day < 60; ++day) {
    rig.run(charge_on("odd", day + 0.3, 4, "cafe", "5814"));
    rig.run(charge_on("clean", day + 0.7, 60, "grocer", "5411"));
  }
  REQUIRE(rig.store.reissue({card_named("odd")}, {card_named("replacement")}, {"test"}));
  const Event before = rig.run(charge_on("odd", 60.3, 4, "cafe", "5814"));
  rig.store.merge(std::array{card_named("clean"), card_named("unknown"), card_named("odd")});

  for (const char* card : {"clean", "odd", "replacement"}) {
    CHECK(rig.run(charge_on(card, 61.3, 4, "cafe", "5814")).record.answer.similarity > 0.99);
    CHECK(rig.run(charge_on(card, 61.7, 60, "grocer", "5411")).record.answer.similarity > 0.99);
  }
  CHECK(rig.run(before).status == Event::Status::kRepeated);
  CHECK(rig.store.memory(card_named("clean")).size() == 127);
  const VerifyResult verdict = verify(scratch / "store");
  CHECK((verdict.faults.empty() && verdict.cards == 1 && verdict.charges == 127));
  CHECK(rig.store.erase({card_named("replacement")}, {"test", kStartMs}) == 127);
}

}  // namespace precedent::test
