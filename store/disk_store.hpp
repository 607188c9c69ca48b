#pragma once

#include <string>
#include <vector>

#include "engine/recall/storage.hpp"
#include "store/disk/card_cache.hpp"
#include "store/disk/card_links.hpp"
#include "store/disk/database.hpp"
#include "store/disk/erasure_journal.hpp"
#include "store/disk/fallback_journal.hpp"
#include "store/disk/key_table.hpp"
#include "store/disk/list_table.hpp"
#include "store/disk/merchant_table.hpp"
#include "store/disk/record_table.hpp"
#include "store/disk/score_histograms.hpp"
#include "store/disk/shared_outbox.hpp"
#include "store/disk/store_folder.hpp"
#include "store/disk/store_options.hpp"
#include "store/disk/waiting_table.hpp"

namespace precedent {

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
    return records_.readable_at({entry.time_ms, entry.sequence});
  }
  std::optional<Record> find_by_clearing(std::string_view id) override { return records_.find_by_clearing(id); }
  bool was_erased(std::string_view id) override;
  void add(const Record& record) override;
  void update(const Record& record) override;
  bool take_due(int64_t time_ms, Record& record) override;

  Progress& progress() override { return progress_; }
  Memory& cohort() override { return cohort_.memory(); }
  Memory& known_frauds() override { return known_frauds_.memory(); }
  Merchant& merchant(uint64_t tag) override { return merchants_.get(database_, tag); }

  KeyMemory& key_memory(uint64_t id) override { return keys_.get(database_, id); }
  std::unique_ptr<VectorIndex> graph_for(size_t vectors) const override {
    return HybridIndex::if_graph(vectors, cards_.graph_from());
  }
  void refill_keys(int64_t from_ms, FunctionRef<void(std::span<Record>)> learn) override;
  std::optional<Stamp> read_some(Stamp from, size_t most, std::vector<Record>& records) override {
    return records_.read_some(from, most, records);
  }
  std::optional<int64_t> listed_until(uint64_t list, Grouping::Group group) override {
    return lists_.listed_until(list, group);
  }
  std::optional<size_t> change_list(uint64_t list, std::span<const ListChange> changes) override {
    return lists_.change(list, changes);
  }
  std::optional<Waiting> take_waiting(std::string_view id, bool names_clearing) override {
    return waiting_.take(Name::of(id, names_clearing));
  }
  bool keep_waiting(const Waiting& waiting, int64_t now_ms) override { return waiting_.keep(waiting, now_ms); }

  void commit() override;
  // The first half of a commit. `database().write_sealed()` is the second, and may overlap further work on the store.
  void seal();
  // From here on `commit` does nothing, so that the engine cannot split what the caller seals as one.
  void leave_commits_to_caller() { commits_ = false; }
  bool may_expire(int64_t horizon_ms) const override { return records_.may_expire(horizon_ms); }
  void expire(int64_t horizon_ms, size_t limit) override;

  // The bytes stay in old files until they are purged.
  size_t erase(const CardKeys& card, const Author& author) override;
  size_t erase_charges(const CardKey& owner, const Author& author) override;
  bool reissue(const CardKeys& card, const CardKeys& replacement, const Author& author) override;
  void audit(const std::string& action, const std::string& detail, const Author& author) override;

  void share(SharedChange&& change) override { outbox_.add(change); }
  void receive(size_t partition, const SharedChange& change) override;
  std::optional<size_t> partition_with(const Name& name) override { return records_.partition_with(name); }

  // True if the charge's card has been erased since it arrived. Its id then gets a tombstone, as if it had been stored.
  bool drop_if_erased(const WebhookCharge& waiting);
  // Commits a write that changes nothing. Opening alone can succeed on a disk that refuses writes.
  void check_writable();

  // Makes one card of those that the store holds under these keys, which are spellings of the same. The first keeps its
  // memory and takes the others' charges. The engine must have finished. If it throws DamageError, no charge is lost.
  void merge(std::span<const CardKey> possible);

  // Lets the database be asked which cards it holds. The engine must have finished.
  void stage_cards() { cards_.save(database_); }

  Database& database() { return database_; }
  RecordTable& records() { return records_; }
  WaitingTable& waiting() { return waiting_; }

  // Takes a charge out of the memories of its keys and counters, in the other partitions too, and returns their ids.
  // `removal` has what else those must drop.
  std::vector<uint64_t> remove_from_keys(const Record& record, SharedRemoval removal);

  // Null unless the card is in the cache.
  const StoredMemory* cached(const CardKey& owner) const { return cards_.cached(owner); }
  const CacheFigures& cache_figures() const { return cards_.figures(); }

 private:
  void stage();
  void move_counted(const Record& record, const CardKey& from);
  void move_charges(const CardKey& from, const CardKey& to);
  size_t erase_key(const CardKey& card, const Author& author, bool keeps_links = false);
  void take_erasure(const SharedErasure& erasure);
  void drop_if_idle(uint64_t merchant_tag, int64_t horizon_ms);
  void note_elsewhere(const Name& name, size_t partition);
  void take_removal(const SharedRemoval& removal);

  Database database_;
  RecordTable records_;
  ErasureJournal erasures_;
  ScoreHistograms histograms_;
  CardCache cards_;
  StoredMemory cohort_;
  StoredMemory known_frauds_;
  Progress progress_;
  Progress saved_progress_;
  MerchantTable merchants_;
  KeyTable keys_;
  ListTable lists_{database_, progress_};
  WaitingTable waiting_{database_, progress_};
  SharedOutbox outbox_{database_, progress_};
  bool commits_ = true;
  std::optional<std::string> unknown_id_;  // The last id that `find` did not know: `was_erased` asks next.
};

}  // namespace precedent
