#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/charge/currency.hpp"
#include "engine/charge/record.hpp"
#include "engine/recall/breach.hpp"
#include "engine/recall/counter_state.hpp"
#include "engine/recall/key_memory.hpp"
#include "engine/recall/limits.hpp"
#include "engine/recall/list_entry.hpp"
#include "engine/recall/memory.hpp"
#include "engine/recall/merchant.hpp"
#include "engine/recall/partition.hpp"
#include "engine/recall/shared_change.hpp"

namespace precedent {

class Workers;

// What belongs to one card, and lives on that card's partition.
class CardStorage {
 public:
  virtual ~CardStorage() = default;

  // The key under which a card's memory is kept: its own or, after a reissue, that of the card it replaced.
  virtual CardKey owner(const CardKey& card) = 0;

  // Empty for a card that is new.
  virtual Memory& memory(const CardKey& owner) = 0;

  // Changes one entry of a card that is not loaded, for much less work than loading it. False, with nothing done, if
  // the caller must go through `memory` instead, as when the card is already loaded.
  virtual bool change_unloaded(const CardKey& /*owner*/, uint64_t /*position*/, FunctionRef<void(Entry&)> /*change*/) {
    return false;
  }

  // Says which cards are about to be asked for, so that storage which has to fetch them can do so side by side.
  virtual void preload(std::span<const CardKey> /*cards*/, Workers& /*workers*/) {}

  virtual std::optional<Record> find(std::string_view id) = 0;
  // The record behind an entry. Storage that never has stale entries need not override it.
  virtual std::optional<Record> record_of(const Entry& /*entry*/) { return std::nullopt; }
  // That record's `replacement`.
  virtual uint64_t replacement_of(const Entry& entry) { return record_of(entry).value_or(Record()).replacement; }
  // The charge that has a clearing with this id.
  virtual std::optional<Record> find_by_clearing(std::string_view /*id*/) { return std::nullopt; }
  virtual bool was_erased(std::string_view id) = 0;

  virtual void add(const Record& record) = 0;
  virtual void update(const Record& record) = 0;

  // Fills in a record whose first awaited follow-up arrived before `time_ms`, earliest first, if there is one. A record
  // is given at least once for each follow-up that was first in `awaited` at an `add` or `update`.
  virtual bool take_due(int64_t time_ms, Record& record) = 0;
};

// What all cards have shown of one column.
struct ColumnState {
  // How many charges came before the first that had it, and when that was made.
  uint64_t absent = 0;
  std::optional<int64_t> first_ms;

  // For a personal key: how often a card came to a value, and how often that took one past a household's cards
  // when another value, whose cell is `latest`, had been the last to grow.
  uint64_t arrivals = 0;
  uint64_t turns = 0;
  uint32_t latest = 0;

  // Of a column that a feed gained later: the time before which nothing is known of it.
  int64_t known_from_ms() const {
    constexpr uint64_t kMostByChance = 100;
    return absent > kMostByChance ? first_ms.value_or(kDistantFutureMs) : kDistantPastMs;
  }

  bool operator==(const ColumnState&) const = default;
};

struct Progress {
  // A token bucket for applying awaited follow-ups, so that no charge waits for a whole backlog: the refill for each
  // charge, and the bucket's size.
  static constexpr uint64_t kArrivalsPerCharge = 4;
  static constexpr uint64_t kMostArrivalsAtOnce = 256;

  uint64_t next_sequence = 0;
  int64_t newest_ms = kDistantPastMs;
  uint64_t cohort_stride = 1;
  uint64_t arrivals_spent = 0;  // Tokens missing from that bucket.
  Limits limits;
  HomeCurrency currency;
  std::string columns;            // The fingerprint of those that the keys' memories hold. Empty until they are filled.
  std::vector<std::string> keys;  // Every column that has ever been a key, so that an erasure finds all of them.
  std::vector<ColumnState> column_states;
  SuspectedBreaches breaches;
  std::vector<CounterState> counters;
  std::map<uint64_t, uint64_t> list_sizes;  // By `list_id`.
  uint64_t waiting = 0;                     // Ids that follow-ups wait for.

  // The rest matters only where cards are spread over partitions.
  Partition partition;
  uint64_t charges_elsewhere = 0;
  uint64_t reloads = 0;
  std::map<size_t, uint64_t> filled;  // By partition: its latest SharedFilling.
  uint16_t first_currency = 0;        // The latest SharedHomeCurrency.
  uint64_t shared = 0;                // How many changes it has told the others,
  uint64_t shared_digest = 0;         // and a digest of them.

  // Partitions take sequences in turn, so that no two charges have the same.
  uint64_t take_sequence() { return std::exchange(next_sequence, next_sequence + partition.count); }
  // Ever learned.
  uint64_t own_charges() const { return next_sequence / partition.count; }
  uint64_t all_charges() const { return own_charges() + charges_elsewhere; }

  bool operator==(const Progress&) const = default;
};

// Follow-ups that came before their charge.
struct Waiting {
  static constexpr size_t kMostIds = 100'000;

  int64_t until_ms = 0;  // By the caller's clock.
  std::string id;
  bool names_clearing = false;  // The id is that of one of the charge's clearings.
  std::vector<FollowUp> follow_ups{};
};

// What all cards share.
class SharedStorage {
 public:
  virtual ~SharedStorage() = default;

  virtual Progress& progress() = 0;
  virtual Memory& cohort() = 0;
  virtual Memory& known_frauds() = 0;
  virtual Merchant& merchant(uint64_t tag) = 0;

  // By a KeySource's id or by `card_id`. Empty for a key that is new, and without whatever damage has taken.
  virtual KeyMemory& key_memory(uint64_t id) = 0;
  // An empty index that will be a graph once it has so many vectors, or null if a scan of them is quicker. Any thread
  // may call it.
  virtual std::unique_ptr<VectorIndex> graph_for(size_t /*vectors*/) const { return nullptr; }
  // Empties every key's memory, and then hands over the charges from `from_ms` on, in order of time, to fill them
  // again. It commits as it goes. Storage that always starts empty need not override it.
  virtual void refill_keys(int64_t /*from_ms*/, FunctionRef<void(std::span<Record>)> /*learn*/) {}
  // Appends up to `most` stored charges from a stamp on, to fill a new counter. Returns where to go on, if anywhere.
  virtual std::optional<Stamp> read_some(Stamp /*from*/, size_t /*most*/, std::vector<Record>& /*records*/) {
    throw std::logic_error("this storage keeps no charges to fill a counter from");
  }

  // When an entry expires. Absent if the list does not have it.
  virtual std::optional<int64_t> listed_until(uint64_t /*list*/, Grouping::Group /*group*/) { return std::nullopt; }
  // Returns how many entries it added or removed. Absent, with none of that done, if the list would be too long.
  virtual std::optional<size_t> change_list(uint64_t /*list*/, std::span<const ListChange> /*changes*/) {
    throw std::logic_error("this storage has no lists");
  }

  // Removes what waits for an id, and returns it.
  virtual std::optional<Waiting> take_waiting(std::string_view /*id*/, bool /*names_clearing*/) { return std::nullopt; }
  // False if there is no room. What has lapsed by `now_ms` may be dropped to make some.
  virtual bool keep_waiting(const Waiting& /*waiting*/, int64_t /*now_ms*/) { return false; }
};

// Who asked for an operation, and when.
struct Author {
  std::string name;
  int64_t time_ms = 0;
};

// Where the engine keeps everything. One thread at a time calls it. Whatever it hands out may be changed in place, and
// stays valid until `commit`. Any call may throw StoreError, after which the storage must be opened afresh. But
// `owner`, `memory`, `find` and `was_erased` may throw DamageError, which leaves it as it was.
class Storage : public CardStorage, public SharedStorage {
 public:
  // Saves every change since the last commit, all or none.
  virtual void commit() = 0;

  // False only if no charge was made before `horizon_ms`.
  virtual bool may_expire(int64_t horizon_ms) const = 0;

  // Drops up to `limit` charges made before `horizon_ms`, oldest first.
  virtual void expire(int64_t horizon_ms, size_t limit) = 0;

  // Storage that only ever replays charges can do without the next two, which then throw std::logic_error.

  // Removes a card's charges and its entries in the shared memories, with those of the cards that a reissue links to
  // it. Returns the number of charges.
  virtual size_t erase(const CardKeys& /*card*/, const Author& /*author*/) {
    throw std::logic_error("this storage cannot erase a card");
  }
  // Gives the replacement the memory of the card it replaces. False if the replacement has a past of its own. It may
  // throw DamageError, and then loses nothing.
  virtual bool reissue(const CardKeys& /*card*/, const CardKeys& /*replacement*/, const Author& /*author*/) {
    throw std::logic_error("this storage cannot reissue a card");
  }

  // Among partitions, those two are done by all, in one order, and a partition does not look for the
  // replacement's past. This comes before an erasure, where the card is held. It leaves the links and the lists.
  virtual size_t erase_charges(const CardKey& /*owner*/, const Author& /*author*/) {
    throw std::logic_error("this storage cannot erase a card");
  }
  // For storage that has an audit log.
  virtual void audit(const std::string& /*action*/, const std::string& /*detail*/, const Author& /*author*/) {}

  // Only a partition is asked for the rest.

  // Keeps a change for the other partitions.
  virtual void share(SharedChange&& /*change*/) { throw std::logic_error("this storage cannot be a partition"); }
  // Does its own part of another partition's change, once the engine has done the rest.
  virtual void receive(size_t /*partition*/, const SharedChange& /*change*/) {}
  // The other partition that has the charge with this name, if it knows of one.
  virtual std::optional<size_t> partition_with(const Name& /*name*/) { return std::nullopt; }
};

}  // namespace precedent
