#include "store/disk/replica_state.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

void write_settings(Writer& out, const SharedSettings& settings) {
  out.count(settings.size());
  for (const auto& [name, fingerprint] : settings) {
    out.text(name);
    out.text(fingerprint);
  }
}

SharedSettings read_settings(Reader& in) {
  SharedSettings settings;
  for (size_t left = in.length(); left > 0; --left) {
    const std::string name(in.text());
    settings[name] = in.text();
  }
  return settings;
}

void Heartbeat::write(Writer& out) const {
  out.fixed(node);
  out.integer(uptime_ms);
  out.count(round);
  out.fixed(digest);
  out.count(published);
  out.count(forwarded);
}

Heartbeat Heartbeat::read(Reader& in) {
  return {in.fixed<uint64_t>(), in.integer(), in.count(), in.fixed<uint64_t>(), in.count(), in.count()};
}

bool ReplicaState::take(const Heartbeat& beat) {
  note_published(beat.published);
  forwarded = std::max(forwarded, beat.forwarded);
  if (beat.round != round) return true;
  const auto first = std::ranges::find(votes, beat.node, &Heartbeat::node);
  if (first == votes.end()) {
    votes.push_back(beat);
    return true;
  }
  if (beat.uptime_ms - first->uptime_ms < kRoundMs) return true;

  const Heartbeat winner = std::ranges::max(votes, {}, [&](const Heartbeat& vote) {
    // A node that has only just started may have voted already, in its last run.
    const auto agrees = [&](const Heartbeat& other) {
      return other.digest == vote.digest && other.uptime_ms > 2 * kRoundMs;
    };
    return std::tuple(std::ranges::count_if(votes, agrees), vote.uptime_ms);
  });
  if (winner.digest != round_digest) return false;
  if (std::ranges::none_of(votes,
                           [&](const Heartbeat& vote) { return vote.node == leader && vote.digest == winner.digest; }))
    leader = winner.node;
  ++round;
  round_digest = digest;
  votes.clear();
  return true;
}

void ReplicaState::add_to_outbox(Database& database, std::string_view answer) {
  database.put(keys::numbered(keys::kOutbox, outbox_next++), answer);
}

void ReplicaState::trim_outbox(Database& database, size_t most) {
  for (; most > 0 && outbox_first < outbox_published; --most)
    database.erase(keys::numbered(keys::kOutbox, outbox_first++));
}

void ReplicaState::save(Database& database) const {
  std::string bytes;
  Writer out(bytes);
  write_settings(out, settings);
  for (const uint64_t number : {cluster, position, last_record, digest, round, round_digest, leader, outbox_first,
                                outbox_published, outbox_next, forwarded, shared_first})
    out.count(number);
  out.count(votes.size());
  for (const Heartbeat& vote : votes) vote.write(out);
  out.array(received);
  out.flag(publishes);
  out.text(answers_topic);
  database.put(keys::kReplica, bytes);
}

ReplicaState ReplicaState::decode(std::string_view bytes) {
  Reader in(bytes);
  ReplicaState state{.settings = read_settings(in)};
  for (uint64_t* number : {&state.cluster, &state.position, &state.last_record, &state.digest, &state.round,
                           &state.round_digest, &state.leader, &state.outbox_first, &state.outbox_published,
                           &state.outbox_next, &state.forwarded, &state.shared_first})
    *number = in.count();
  state.votes.resize(in.length());
  for (Heartbeat& vote : state.votes) vote = Heartbeat::read(in);
  state.received = in.array<uint64_t>();
  state.publishes = in.flag();
  state.answers_topic = in.text();
  in.expect_end();
  return state;
}

std::optional<ReplicaState> ReplicaState::of(const Database& database) {
  const std::optional<std::string> bytes = database.get(keys::kReplica);
  return bytes ? std::optional(decode(*bytes)) : std::nullopt;
}

std::optional<std::string> read_outbox(const Database& database, uint64_t number) {
  return database.get(keys::numbered(keys::kOutbox, number));
}

uint64_t read_last_serial(const Database& database, uint64_t node) {
  const std::optional<std::string> bytes = database.get(keys::numbered(keys::kSerials, node));
  return bytes ? Reader(*bytes).count() : 0;
}

void save_last_serial(Database& database, uint64_t node, uint64_t serial) {
  std::string bytes;
  Writer(bytes).count(serial);
  database.put(keys::numbered(keys::kSerials, node), bytes);
}

void refuse_replica(const Database& database, const std::filesystem::path& store) {
  bool is_replica = false;
  database.try_reading([&] {
    const std::optional<std::string> progress = database.get(keys::kProgress);
    is_replica = database.get(keys::kReplica) || (progress && !codec::decode_progress(*progress).partition.is_whole());
  });
  if (!is_replica) return;
  throw InputError(
      fmt::format("the store {} is a replica, which only its cluster's log may change. Serve it with --kafka, or "
                  "take it out of the cluster with `precedent detach`",
                  store.string()));
}

void detach_replica(Database& database) {
  std::vector<std::string> found;
  for (const std::string_view table : {keys::kReplica, keys::kRulebook, keys::kOutbox, keys::kSerials}) {
    database.scan(table, [&](std::string_view key, std::string_view /*value*/) {
      found.emplace_back(key);
      return true;
    });
  }
  for (const std::string& key : found) database.erase(key);
}

}  // namespace precedent
