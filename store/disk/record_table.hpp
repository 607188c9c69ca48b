#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/charge/record.hpp"
#include "engine/recall/shared_change.hpp"
#include "store/disk/database.hpp"
#include "store/disk/summary_list.hpp"
#include "store/format/keys.hpp"

namespace precedent {

// Finds and files records. A record lies with its card; the timeline leads there from its stamp, and the id index leads
// to the timeline. An erased charge leaves a tombstone in both, so that a retry is known until it expires.
class RecordTable {
 public:
  using Visitor = FunctionRef<bool(Record&)>;

  explicit RecordTable(Database& database) : database_(database) {}

  // What is left of an erased charge.
  struct Tombstone {
    uint32_t check = 0;    // What `check_of` gave.
    uint16_t request = 0;  // What `request_of` gave.
    bool declined = false;
  };

  // What the store knows of an id.
  struct Finding {
    std::optional<Record> record;
    bool erased = false;
    Tombstone tombstone{};
  };
  Finding find(std::string_view id) const;

  // For a name that another partition has.
  std::optional<size_t> partition_with(const Name& name) const;
  void add_name_elsewhere(const Name& name, size_t partition);
  // The charge that last had a clearing with this id.
  std::optional<Record> find_by_clearing(std::string_view id) const;
  // Absent once the charge is erased or has expired.
  std::optional<Record> at(Stamp stamp) const;

  // Like `at`, but also absent if the record is damaged.
  std::optional<Record> readable_at(Stamp stamp) const;

  // What a citation shows of a readable charge, or of another partition's fraud.
  std::optional<ChargeSummary> summary_at(Stamp stamp) const;
  void add_fraud_elsewhere(Stamp stamp, const ChargeSummary& summary);
  // Like `at`, for a charge whose card is known, in one lookup.
  std::optional<Record> of_card(const CardKey& owner, uint64_t sequence) const;

  // Visit in order until told to stop. The visitor must not change the database.
  void each_by_time(Visitor visit, Stamp from = {kDistantPastMs, 0}) const;
  // Appends the readable ones of up to `most` charges from a stamp on. Returns where to go on, unless that was all.
  std::optional<Stamp> read_some(Stamp from, size_t most, std::vector<Record>& records) const;
  // Latest first, from below a sequence number.
  void each_of_card(const CardKey& owner, Visitor visit, uint64_t before = UINT64_MAX) const;

  void add(const Record& record);
  void update(const Record& record);
  void replace_with_tombstone(const Record& record);
  // The tombstone alone.
  void add_tombstone(std::string_view id_key, Stamp stamp, Tombstone tombstone);
  std::optional<Tombstone> tombstone_at(std::string_view id_key) const;
  // Puts back the tombstones that `damaged` can still give.
  void copy_tombstones(const Database& damaged);
  bool has_tombstone(Stamp stamp) const;

  bool may_expire(int64_t horizon_ms) const { return first_kept_.time_ms < horizon_ms; }

  // Drops up to `limit` records and tombstones from before the horizon, and tells `dropped` of each, with its record if
  // it had one.
  void expire(int64_t horizon_ms, size_t limit, FunctionRef<void(const Name&, const std::optional<Record>&)> dropped);

  std::optional<Record> take_due(int64_t time_ms);

  // A check value that ties a tombstone to its card. Only someone with the id and the hashing key can test it.
  static uint32_t check_of(std::string_view id, const CardKey& owner);

  // Tells a webhook's retry from another request under the same id. Zero unless the charge came by a webhook.
  static uint16_t request_of(const Charge& charge);

  static Stamp stamp_of(const Record& record) { return {record.charge.time.unix_ms, record.sequence}; }

 private:
  std::optional<Record> follow(Stamp stamp, std::string_view timeline_value) const;
  void remove(const Record& record);

  Database& database_;

  // Nothing lies before these, so scans need not step over what they have already deleted.
  Stamp first_kept_{kDistantPastMs, 0};
  Stamp first_due_{kDistantPastMs, 0};
};

}  // namespace precedent
