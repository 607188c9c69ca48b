#pragma once

#include <string>
#include <vector>

#include "engine/recall/storage.hpp"
#include "store/disk/card_cache.hpp"
#include "store/disk/database.hpp"
#include "store/disk/erasure_journal.hpp"
#include "store/disk/ledger.hpp"
#include "store/disk/merchant_book.hpp"
#include "store/disk/store_folder.hpp"
#include "store/disk/tallies.hpp"
#include "store/options.hpp"

namespace precedent {

// The key under which a card's memory is kept.
CardKey owner_in(const Database& database, const CardKey& card);

// The cards that use this one's memory.
std::vector<CardKey> followers_in(const Database& database, const CardKey& owner);

// Whether the database has charges or a reissue under a key. Where it is damaged, it may have.
bool holds_card(const Database& database, const CardKey& card);

// The different memories that a card's possible keys lead to, in their order.
std::vector<CardKey> owners_in(const Database& database, std::span<const CardKey> possible);

// The first of a card's possible keys that the database holds, or else that it has erased, or else the standard one.
CardKey held_key(const Database& database, const CardKey& standard, std::span<const CardKey> possible);

// Storage in RocksDB. One of an earlier format is upgraded when it is opened. A commit is one atomic write, and by
// default returns only once that is on the disk.
class DiskStore final : public Storage {
 public:
  DiskStore(StoreFolder& folder, const StoreOptions& options, const DatabaseOptions& database = {});

  CardKey owner(const CardKey& card) override;
  Memory& memory(const CardKey& owner) override;
  bool change_unloaded(const CardKey& owner, uint64_t position, FunctionRef<void(Entry&)> change) override;
  void preload(std::span<const CardKey> cards, Workers& workers) override { cards_.preload(database_, cards, workers); }
  std::optional<Record> find(std::string_view id) override;
  std::optional<Record> record_of(const Entry& entry) override {
    return ledger_.readable_at({entry.time_ms, entry.sequence});
  }
  bool was_erased(std::string_view id) override;
  void add(const Record& record) override;
  void update(const Record& record) override;
  bool take_due(int64_t time_ms, Record& record) override;

  Progress& progress() override { return progress_; }
  Memory& cohort() override { return cohort_.memory(); }
  Memory& known_frauds() override { return known_frauds_.memory(); }
  Merchant& merchant(uint64_t tag) override { return merchants_.get(database_, tag); }

  void commit() override;
  // The first half of a commit. `database().write_sealed()` is the second, and may overlap further work on the store.
  void seal();
  bool may_expire(int64_t horizon_ms) const override { return ledger_.may_expire(horizon_ms); }
  void expire(int64_t horizon_ms, size_t limit) override;

  // Gives the replacement the memory of the card it replaces. False if the replacement has a past of its own.
  bool reissue(const CardKey& card, const CardKey& replacement);

  // Makes one card of those that the store holds under these keys, which are spellings of the same. The first keeps its
  // memory and takes the others' charges. The engine must have finished. If it throws DamageError, no charge is lost.
  void merge(std::span<const CardKey> possible);

  Database& database() { return database_; }
  Ledger& ledger() { return ledger_; }
  ErasureJournal& erasures() { return erasures_; }
  // Null unless the card is in the cache.
  const StoredMemory* cached(const CardKey& owner) const { return cards_.cached(owner); }
  const CacheFigures& cache_figures() const { return cards_.figures(); }

 private:
  void stage();
  void move_charges(const CardKey& from, const CardKey& to);
  void link(const CardKey& follower, const CardKey& owner);
  Database database_;
  Ledger ledger_;
  ErasureJournal erasures_;
  Tallies tallies_;
  CardCache cards_;
  StoredMemory cohort_;
  StoredMemory known_frauds_;
  Progress progress_;
  Progress saved_progress_;
  MerchantBook merchants_;
  std::optional<std::string> unknown_id_;  // The last id that `find` did not know: `was_erased` asks next.
};

}  // namespace precedent
