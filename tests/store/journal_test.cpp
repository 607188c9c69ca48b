#include "store/disk/journal.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("A journal loses only the record that is damaged or torn") {
  const Scratch scratch;
  const std::vector<std::string> records{"first", std::string(300, 'x'), "third"};
  Journal(scratch / "sound", 1 << 16).append(records);
  REQUIRE(Journal::read(scratch / "sound") == records);
  const std::string sound = read_small_file(scratch / "sound", SIZE_MAX);
  for (size_t at = 0; at < sound.size(); at += 3) {
    std::string damaged = sound;
    damaged[at] = static_cast<char>(~damaged[at]);
    AtomicFile::save(scratch / "damaged", damaged + sound.substr(0, 15), AtomicFile::Readers::kOwner);
    Journal(scratch / "damaged").append(std::vector<std::string>{"later"});
    const std::vector<std::string> read = Journal::read(scratch / "damaged");
    REQUIRE(read.size() == 3);
    CHECK(read.back() == "later");
  }
}

}  // namespace precedent::test
