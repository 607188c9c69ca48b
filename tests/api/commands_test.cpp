#include <future>

#include "api/service/commands/command_codec.hpp"
#include "api/service/kafka/cipher.hpp"
#include "store/query/progress.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/charges.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {

TEST_CASE("A command keeps what a charge's record does not") {
  Event sent = charge_on("a", 1, 40);
  sent.record.charge.embeddings.by_column = {{}, {0.25F, -1}};
  sent.record.charge.originals.tags = {{"note", 99}};
  sent.named_card = card_named("b");
  std::string bytes;
  Writer out(bytes);
  write_command(out, {{sent}, {{{card_named("c")}, "unmasked"}}});

  const auto no_rulebook = [](const RulebookChange& /*change*/) { return Rulebook(); };
  Reader in(bytes);
  const Command read = read_command(in, no_rulebook);
  REQUIRE(read.events.size() == 1);
  const Charge& charge = read.events.front().record.charge;
  CHECK(charge == sent.record.charge);
  CHECK(charge.embeddings.by_column == sent.record.charge.embeddings.by_column);
  CHECK(charge.originals.tags == sent.record.charge.originals.tags);
  CHECK(read.events.front().named_card == sent.named_card);
  CHECK(read.old_names.at(0).cards == std::vector{card_named("c")});
  CHECK(read.old_names.at(0).unmasked_id == "unmasked");
  for (size_t size = 0; size < bytes.size(); ++size) {
    Reader cut(std::string_view(bytes).substr(0, size));
    CHECK_THROWS_AS(read_command(cut, no_rulebook), DamageError);
  }
}

TEST_CASE("A record of the log opens only whole, and with its key") {
  Encrypter encrypter("one key");
  const std::string record(encrypter.encrypt("a charge"));
  CHECK(encrypter.encrypt("a charge").substr(24) != record.substr(24));
  CHECK(!Decrypter("another key").decrypt(record));
  Decrypter decrypter("one key");
  for (size_t at = 0; at < record.size(); ++at) {
    std::string changed = record;
    changed[at] ^= 1;
    CHECK(!decrypter.decrypt(changed));
    CHECK(!decrypter.decrypt(record.substr(0, at)));
  }
  CHECK(decrypter.decrypt(record).value_or(Decrypter::Decrypted()).plain == "a charge");
}

// A replica's position is written with the commit, so an earlier part of it would be applied twice after a crash.
TEST_CASE("Nothing of a group commit is written early, however many labels come due in it") {
  constexpr size_t kCharges = 9000;
  const Scratch scratch;
  std::vector<Event> earlier;
  Work work;
  for (size_t i = 0; i < kCharges; ++i) {
    const std::string card = std::to_string(i);
    earlier.emplace_back(charge_on(card, 0, 5)).record.awaited = {{FollowUp::Kind::kGenuine, kStartMs + kDayMs}};
    if (i < kCharges / 4) work.events.push_back(charge_on(card, 2, 5));
  }
  DiskRig(scratch / "store").run(earlier);

  StoreFolder folder = take_folder(scratch / "store");
  std::promise<uint64_t> on_disk;
  GroupCommit commits(folder, {.settings = {},
                               .rulebook = trained_rulebook(),
                               .store = {},
                               .max_queue = 1,
                               .post = [](const std::function<void()>& job) { job(); },
                               .notify = [](GroupCommit::Notice /*notice*/, const std::string& /*cause*/) {},
                               .before_commit =
                                   [&](std::span<const Work> /*works*/, DiskStore& store) {
                                     on_disk.set_value(read_progress(*store.database().view()).next_sequence);
                                   }});
  REQUIRE(commits.offer_in_order({work}, 0));
  CHECK(on_disk.get_future().get() == kCharges);
}

}  // namespace precedent::test
