#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/disk/database.hpp"
#include "store/format/bytes.hpp"

namespace precedent {

// A fingerprint of each setting that answers depend on, by its name. All of a cluster's nodes have the same.
using SharedSettings = std::map<std::string, std::string>;

void write_settings(Writer& out, const SharedSettings& settings);
SharedSettings read_settings(Reader& in);

// What a node puts in the log about once a second.
struct Heartbeat {
  uint64_t node = 0;       // New at each start.
  int64_t uptime_ms = 0;   // Only differences within one node, and which node is older, are read from it.
  uint64_t round = 0;      // The latest that it has reached,
  uint64_t digest = 0;     // and its digest at the start of that.
  uint64_t published = 0;  // It has published the answers below this number,
  uint64_t forwarded = 0;  // and put the shared changes below this in the other partitions' logs.

  void write(Writer& out) const;
  static Heartbeat read(Reader& in);
};

// Where a store stands in its cluster's log. It is committed with the effects of the records before `position`. Equal
// stores at one position have equal states.
struct ReplicaState {
  // A round must be long enough for every node that is keeping up to have its say.
  static constexpr int64_t kRoundMs = 1900;

  uint64_t cluster = 0;
  SharedSettings settings{};
  uint64_t position = 0;     // The offset of the next record.
  uint64_t last_record = 0;  // A hash of the one before, by which the log is known again.
  uint64_t digest = 0;       // Of every result so far.

  // Nodes compare digests in rounds, each of which starts at a heartbeat.
  uint64_t round = 0;
  uint64_t round_digest = 0;
  std::vector<Heartbeat> votes{};  // Each node's first in this round.
  uint64_t leader = 0;             // The node that publishes answers and takes snapshots. Nothing else waits for it.

  bool publishes = false;
  std::string answers_topic{};  // The last that was named.
  uint64_t outbox_first = 0;    // The outbox has the answers from this number up to `outbox_next`.
  uint64_t outbox_published = 0;
  uint64_t outbox_next = 0;

  uint64_t forwarded = 0;            // The most that a heartbeat has said so of.
  uint64_t shared_first = 0;         // The shared changes below this have been deleted.
  std::vector<uint64_t> received{};  // By partition: how many of its changes have been applied here.

  // False if it ends a round in which this store's digest lost: to more nodes or, in a tie, to an older one.
  [[nodiscard]] bool take(const Heartbeat& beat);

  void add_to_outbox(Database& database, std::string_view answer);
  void note_published(uint64_t below) { outbox_published = std::max(outbox_published, std::min(below, outbox_next)); }
  // Deletes up to `most` of those that have been published.
  void trim_outbox(Database& database, size_t most);

  void save(Database& database) const;
  static ReplicaState decode(std::string_view bytes);
  // Absent unless the store is a replica.
  static std::optional<ReplicaState> of(const Database& database);
};

std::optional<std::string> read_outbox(const Database& database, uint64_t number);

// The serial of the last record that one run of a node wrote. Zero if it wrote none.
uint64_t read_last_serial(const Database& database, uint64_t node);
void save_last_serial(Database& database, uint64_t node, uint64_t serial);

// Throws InputError for a replica, which only its log may change, and for a partition, which is of no use alone.
void refuse_replica(const Database& database, const std::filesystem::path& store);

// Makes a replica an ordinary store.
void detach_replica(Database& database);

}  // namespace precedent
