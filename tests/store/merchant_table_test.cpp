#include <algorithm>
#include <map>
#include <memory>
#include <string_view>

#include "store/disk/merchant_table.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("Merchants come back exactly, from notes and whole, and the notes stay bounded") {
  // A few busy merchants, or more than are cached.
  const uint64_t merchants = GENERATE(uint64_t{300}, uint64_t{3 * MerchantTable::kCachedMerchants});
  const Scratch scratch;
  Database database(scratch / "data", Database::Mode::kCreate, {.sync = false});
  auto book = std::make_unique<MerchantTable>(database);
  std::map<uint64_t, Merchant> model;
  Random random(merchants);
  constexpr int kChanges = 60'000;
  for (int change = 1; change <= kChanges; ++change) {
    const uint64_t tag = random.below(merchants);
    const int64_t time_ms =
        kStartMs + change * 150 * kDayMs / kChanges - (random.chance(0.1) ? random.between(0, 70) * kDayMs : 0);
    const bool fraud = random.chance(0.2);
    for (Merchant* merchant : {&book->get(database, tag), &model[tag]})
      fraud ? merchant->count_fraud(time_ms, change % 2 == 0, 1) : merchant->count_charge(time_ms);
    if (random.chance(0.002)) {
      book->drop(tag);
      model[tag] = Merchant();
    }
    if (random.chance(0.02) || change % 7000 == 0 || change == kChanges) {
      book->save(database);
      database.commit();
    }
    if (change == 7000 || change == 56'000 || change == kChanges) book = std::make_unique<MerchantTable>(database);
  }

  CHECK(std::ranges::all_of(model, [&](const auto& tagged) {
    return std::ranges::equal(book->get(database, tagged.first).periods(), tagged.second.periods());
  }));
  size_t noted = 0;
  database.scan(keys::kMerchantNotes, [&](std::string_view /*key*/, std::string_view note) {
    noted += codec::decode_merchant_note(note).size();
    return true;
  });
  CHECK(noted <= MerchantTable::kNotedChanges);
  CHECK(noted > MerchantTable::kNotedChanges / 2);
}

}  // namespace precedent::test
