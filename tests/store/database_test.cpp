#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/errors.hpp"
#include "store/format/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/faulty_disk.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Keys of few letters, so that they repeat and share prefixes. A third are of cards, which are read through a filter.
std::string random_key(Random& random, size_t letters) {
  std::string key = random.chance(0.3) ? keys::space(card_named(std::to_string(random.below(6)))) : "";
  for (; letters > 0; --letters) key += "ab\xff"[random.below(3)];
  return key;
}

void compare_scans(const Database& database, const std::map<std::string, std::string>& model, Random& random) {
  const std::string prefix = random_key(random, 1 + random.below(2));
  const std::string bound = random.chance(0.5) ? "" : random_key(random, 2);
  const size_t most = 1 + random.below(12);
  for (const bool back : {false, true}) {
    Pairs expected;
    for (const auto& [key, value] : model) {
      if (key.starts_with(prefix) && (bound.empty() || (key < bound) == back)) expected.emplace_back(key, value);
    }
    if (back) std::ranges::reverse(expected);
    expected.resize(std::min(expected.size(), most));
    Pairs found;
    const auto take = [&](std::string_view key, std::string_view value) {
      found.emplace_back(key, value);
      return found.size() < most;
    };
    back ? database.scan_back(prefix, take, bound) : database.scan(prefix, take, bound);
    REQUIRE((found == expected));
  }
}

}  // namespace

TEST_CASE("Reads see staged, sealed and written changes as one map, and a view sees only the written") {
  for (uint64_t seed = 0; seed < rounds(2); ++seed) {
    CAPTURE(seed);
    const Scratch scratch;
    Database database(scratch / "data", Database::Mode::kCreate, {.sync = false});
    Random random(seed);
    std::map<std::string, std::string> model;
    std::map<std::string, std::string> written;
    std::optional<std::map<std::string, std::string>> sealed;
    for (int step = 0; step < 2500; ++step) {
      const std::string key = random_key(random, 1 + random.below(3));
      REQUIRE((database.get(key) == (model.contains(key) ? std::optional(model[key]) : std::nullopt)));
      if (random.chance(0.35)) {
        database.erase(key);
        model.erase(key);
      } else {
        database.put(key, model[key] = random.chance(0.1) ? "" : std::to_string(step));
      }
      if (random.chance(0.05) && sealed) {
        database.write_sealed();
        written = std::exchange(sealed, std::nullopt).value_or(written);
      } else if (random.chance(0.05) && !sealed) {
        database.seal();
        sealed = model;
      }
      if (random.chance(0.003)) database.flush();
      compare_scans(database, model, random);
      if (step % 20 == 0) compare_scans(*database.view(), written, random);
    }
  }
}

TEST_CASE("Nothing is written after a commit that failed, even once the disk is sound") {
  const Scratch scratch;
  FaultyDisk disk;
  Database database(scratch / "data", Database::Mode::kCreate, disk.options());
  database.put("first", "");
  database.seal();
  database.put("second", "");
  disk.fail_after(0);
  CHECK_THROWS_AS(database.write_sealed(), StoreError);
  disk.mend();
  CHECK_THROWS_AS(database.commit(), StoreError);
  CHECK_FALSE(database.view()->get("second"));
}

}  // namespace precedent::test
