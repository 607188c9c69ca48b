#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "engine/base/errors.hpp"
#include "engine/base/random.hpp"
#include "store/maintenance/salvage.hpp"
#include "store/maintenance/verify.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/charges.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

namespace fs = std::filesystem;

std::map<fs::path, uintmax_t> tables_in(const fs::path& folder) {
  std::map<fs::path, uintmax_t> tables;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder)) {
    if (file.path().extension() == ".sst") tables[file.path()] = file.file_size();
  }
  return tables;
}

// In the largest table, so far through it.
void flip_a_byte(const fs::path& folder, double share) {
  const auto tables = tables_in(folder);
  const auto& [path, size] = *std::ranges::max_element(tables, {}, [](const auto& table) { return table.second; });
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const auto at = static_cast<std::streamoff>(share * static_cast<double>(size - 1));
  const int byte = file.seekg(at).get();
  file.seekp(at).put(static_cast<char>(~byte));
}

std::string numbered_key(int number) { return "k" + std::to_string(100'000 + number); }

std::string noise(Random& random, size_t size) {
  std::string bytes(size, ' ');
  for (char& byte : bytes) byte = static_cast<char>(random.next());
  return bytes;
}

}  // namespace

TEST_CASE("A scan goes round damaged blocks, and still finds what other files hold among their keys") {
  const Scratch scratch;
  Random random(1);
  {
    Database database(scratch / "data", Database::Mode::kCreate, {.sync = false});
    for (const int odd : {0, 1}) {
      for (int number = odd; number < 4000; number += 2)
        database.put(numbered_key(number), noise(random, odd == 1 ? 10 : 1000));
      database.commit();
      database.flush();
    }
  }
  for (const double share : {0.0, 0.3, 0.31, 0.6}) flip_a_byte(scratch / "data", share);
  Database database(scratch / "data", Database::Mode::kWrite, {.sync = false});
  std::vector<std::string> found;
  CHECK_FALSE(database.scan_readable(
      "k", [&](std::string_view key, std::string_view /*value*/) { return !found.emplace_back(key).empty(); }));
  std::vector<std::string> readable;
  for (int number = 0; number < 4000; ++number) {
    if (number % 2 == 1 || database.try_reading([&] { database.get(numbered_key(number)); }))
      readable.push_back(numbered_key(number));
  }
  CHECK(readable.size() == Approx(4000 - 4 * 17).margin(4));
  CHECK((found == readable));

  // Enough files that RocksDB would stop all writes, if it went on waiting for a compaction.
  for (int file = 0; file < 40; ++file) {
    for (const int number : {0, 3999}) database.put(numbered_key(number), "new");
    database.commit();
    database.flush();
  }
  CHECK(database.get(numbered_key(0)) == "new");
}

TEST_CASE("A flipped byte costs only what it touches, through labels, expiry, erasure and salvage") {
  const Scratch scratch;
  Settings settings;
  settings.limits.retention_ms = 70 * kDayMs;
  const std::vector<Event> events = population(1, 100, 6000, true);
  {
    DiskRig rig(scratch / "sound", {}, settings);
    rig.run(std::span(events).first(3000));
    rig.store.erase({card_named("card 1")}, {"test", kStartMs});
    rig.store.commit();
    rig.store.database().flush();
  }
  for (uint64_t place = 0; place < rounds(12); ++place) {
    CAPTURE(place);
    fs::remove_all(scratch / "store");
    fs::copy(scratch / "sound", scratch / "store", fs::copy_options::recursive);
    // The last blocks hold the indexes and the shared memories.
    flip_a_byte(scratch / "store", place % 12 < 3 ? Random(place).uniform(0, 0.7) : Random(place).uniform(0.7, 0.98));
    CHECK_FALSE(verify(scratch / "store").faults.empty());
    {
      DiskRig rig(scratch / "store");
      const std::vector<Event> done = rig.run(std::span(events).subspan(3000));
      CHECK(std::ranges::count(done, Event::Status::kDone, &Event::status) > 2850);
      for (int card = 2; card < 100; card += 9)
        rig.store.erase({card_named("card " + std::to_string(card))}, {"test", kStartMs});
      rig.store.commit();
    }
    {
      StoreFolder folder(scratch / "store");
      CHECK(salvage(folder).charges > 2800);
    }
    CHECK(verify(scratch / "store").faults.empty());
    DiskRig rig(scratch / "store");
    CHECK(rig.store.memory(card_named("card 2")).size() == 0);
    for (int card = 0; card < 100; ++card)
      CHECK(rig.run(charge_on("card " + std::to_string(card), 121, 20)).status == Event::Status::kDone);
  }
}

TEST_CASE("Salvaging remakes lost entries from their records, and changes nothing in a sound store") {
  const Scratch scratch;
  const std::vector<Event> events = population(2, 5, 801, true);
  const bool harmed = GENERATE(false, true);
  {
    DiskRig rig(scratch / "store");
    rig.run(std::span(events).first(800));
    const std::string space = keys::space(events.back().record.charge.card);
    for (const Entry& entry : rig.store.memory(events.back().record.charge.card).entries()) {
      if (harmed) rig.store.database().put(keys::part(space, keys::Part::kEntry, entry.position), "?");
    }
    rig.store.commit();
  }
  {
    StoreFolder folder(scratch / "store");
    const Rebuilt result = salvage(folder);
    CHECK((result.charges == 800 && result.lost_charges == 0 && result.met_damage == harmed));
  }
  const Answer found = DiskRig(scratch / "store").run(events.back()).record.answer;
  const Answer expected = uninterrupted(events).back().record.answer;
  CHECK(found.precedents == expected.precedents);
  CHECK(found.score == Approx(expected.score).margin(0.1));
  if (!harmed) CHECK(whole_answer(found) == whole_answer(expected));
}

TEST_CASE("A purge rewrites only the files that hold what was deleted, and can be stopped") {
  const Scratch scratch;
  Random random(1);
  Database database(scratch / "data", Database::Mode::kCreate, {.sync = false});
  const std::string secret = noise(random, 64);
  for (int number = 0; number < 4000; ++number)
    database.put(numbered_key(number), number == 1234 ? secret : noise(random, 12'000));
  database.commit();
  database.compact();
  database.erase(numbered_key(1234));
  database.commit();
  const auto before = tables_in(scratch / "data");
  REQUIRE(before.size() > 4);
  const auto holds_secret = [&] {
    return std::ranges::any_of(tables_in(scratch / "data"), [&](const auto& table) {
      return read_small_file(table.first, table.second).find(secret) != std::string::npos;
    });
  };
  REQUIRE(holds_secret());
  const bool stopped = GENERATE(false, true);
  if (stopped) database.stop_purging();
  const std::vector<Database::KeyRange> range{{numbered_key(1234), numbered_key(1235)}};
  CHECK(database.purge(range, [](std::string_view /*key*/, std::string_view /*value*/) { return true; }) == !stopped);
  CHECK(std::ranges::count_if(before, [](const auto& table) { return !fs::exists(table.first); }) == (stopped ? 0 : 1));
  CHECK(holds_secret() == stopped);
  CHECK((database.get(numbered_key(1233)) && !database.get(numbered_key(1234))));
}

}  // namespace precedent::test
