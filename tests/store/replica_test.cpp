#include "store/disk/replica_state.hpp"
#include "store/disk/sweeper.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rig.hpp"

namespace precedent::test {
namespace {

constexpr uint64_t kSound = 7;
constexpr uint64_t kOdd = 8;

struct Voter {
  uint64_t digest;
  int64_t uptime_ms;
};

// Each votes in turn, as node 1, 2 and so on, and then the first ends the round.
bool survives_round(ReplicaState& state, std::initializer_list<Voter> voters) {
  uint64_t node = 0;
  for (const Voter& voter : voters) REQUIRE(state.take({++node, voter.uptime_ms, state.round, voter.digest}));
  return state.take({1, voters.begin()->uptime_ms + ReplicaState::kRoundMs, state.round, voters.begin()->digest});
}

bool survives_with(uint64_t digest, std::initializer_list<Voter> voters) {
  ReplicaState state{.round_digest = digest};
  return survives_round(state, voters);
}

}  // namespace

TEST_CASE("The larger group of replicas wins a round, and in a tie the older node") {
  for (const uint64_t own : {kSound, kOdd}) {
    CHECK(survives_with(own, {{kOdd, 90'000}, {kSound, 5000}, {kSound, 6000}}) == (own == kSound));
    // One that restarts within a round does not count twice.
    CHECK(survives_with(own, {{kSound, 90'000}, {kOdd, 5000}, {kOdd, 1000}}) == (own == kSound));
    CHECK(survives_with(own, {{kOdd, 1}, {kSound, 900}}) == (own == kSound));
    CHECK(survives_with(own, {{kSound, 900}, {kOdd, 1}}) == (own == kSound));
    // A node that was away is held to what the others answered.
    CHECK(survives_with(own, {{kSound, 1}}) == (own == kSound));
  }
}

TEST_CASE("A node that is behind, or beats often, does not end a round") {
  ReplicaState state{.round = 5, .round_digest = kSound};
  for (int64_t uptime_ms = 0; uptime_ms < 10 * ReplicaState::kRoundMs; uptime_ms += 50) {
    REQUIRE(state.take({1, uptime_ms, 4, kOdd}));
    REQUIRE(state.take({2, uptime_ms / 10, 5, kOdd}));
  }
  CHECK(state.round == 5);
  CHECK(state.votes.size() == 1);
}

TEST_CASE("A leader stays for as long as it votes with the winners") {
  ReplicaState state{.digest = kSound, .round_digest = kSound};
  const auto leader_after = [&](std::initializer_list<Voter> voters) {
    REQUIRE(survives_round(state, voters));
    return state.leader;
  };
  CHECK(leader_after({{kSound, 1}, {kSound, 2}}) == 2);
  CHECK(leader_after({{kSound, 9}, {kSound, 2}}) == 2);
  CHECK(leader_after({{kSound, 5001}, {kOdd, 5009}, {kSound, 5002}}) == 3);
  CHECK(leader_after({{kSound, 1}}) == 1);
}

TEST_CASE("A sweep goes on where it stopped, also after a restart") {
  const Scratch scratch;
  std::optional<Database> database(std::in_place, scratch / "data", Database::Mode::kCreate);
  for (const auto& [key, expires_ms] : {std::pair("w1", 99), {"w2", 99}, {"w3", 1}, {"w4", 1}}) {
    std::string bytes;
    Writer(bytes).integer(expires_ms);
    database->put(key, bytes);
  }
  CHECK(sweep_expired(*database, "w", 2, 50) == 0);
  database->commit();
  database.reset();
  database.emplace(scratch / "data", Database::Mode::kWrite);
  CHECK(sweep_expired(*database, "w", 2, 50) == 2);
}

}  // namespace precedent::test
