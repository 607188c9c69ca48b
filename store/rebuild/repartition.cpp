#include "store/rebuild/repartition.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include "store/disk/record_table.hpp"
#include "store/disk/score_histograms.hpp"
#include "store/disk/traces.hpp"
#include "store/format/keys.hpp"
#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"
#include "store/query/progress.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {

namespace {

struct NewPartition {
  explicit NewPartition(const std::filesystem::path& folder) : builder(folder) {}

  DatabaseBuilder builder;
  RecordTable records{builder.database()};
  ScoreHistograms histograms;
};

class Repartitioner {
 public:
  Repartitioner(std::span<Database* const> sources, std::span<const std::filesystem::path> folders)
      : sources_(sources), progress_(read_progress(*sources.front())) {
    for (const std::filesystem::path& folder : folders) targets_.emplace_back(folder);
    // One that was still filling starts again.
    std::erase_if(progress_.counters, [](const CounterState& counter) {
      return counter.phase == CounterState::Phase::kFilling || counter.phase == CounterState::Phase::kFilled;
    });
  }

  size_t run() {
    for (const Database* source : sources_) {
      source->scan(keys::kCards, [&](std::string_view key, std::string_view value) {
        take_of_card(*source, key, value);
        return true;
      });
      // A tombstone names no card, so any partition may be asked for it.
      for (NewPartition& target : targets_) target.records.copy_tombstones(*source);
      take_cohort(*source);
    }
    take_known_frauds();
    for (const std::string_view table : {keys::kAudit, keys::kErasures, keys::kLists, keys::kMerchants,
                                         keys::kMerchantNotes, keys::kRuleVersions, keys::kWaiting}) {
      sources_.front()->scan(table, [&](std::string_view key, std::string_view value) {
        put_in_all(key, value);
        return true;
      });
    }
    finish();
    return charges_;
  }

 private:
  size_t place_of(const CardKey& owner) const { return Partition::of(owner, targets_.size()); }

  void put_in_all(std::string_view key, std::string_view value) {
    for (NewPartition& target : targets_) target.builder.put(key, value);
  }

  void take_of_card(const Database& source, std::string_view key, std::string_view value) {
    const CardKey card = keys::card_in(key);
    const auto part = static_cast<keys::Part>(key.at(keys::kCardSpaceBytes));
    if (part == keys::Part::kRecord)
      return take_record(source, codec::decode_record(value, card, keys::number_in(key)));
    // Every partition knows of every reissue, and the first hears of it first.
    if (part == keys::Part::kAlias || part == keys::Part::kFollowed)
      return &source == sources_.front() ? put_in_all(key, value) : void();
    targets_[place_of(card)].builder.put(key, value);
  }

  void take_record(const Database& source, const Record& record) {
    constexpr size_t kChargesPerSave = 1 << 14;
    const size_t home = place_of(record.charge.card);
    const Stamp stamp = RecordTable::stamp_of(record);
    NewPartition& own = targets_[home];
    own.records.add(record);
    own.histograms.count(own.builder.database(), record, 1);
    if (++charges_ % kChargesPerSave == 0) own.histograms.save(own.builder.database());

    std::vector<MemoryOfCharge> memories = memories_of(record.charge, progress_);
    memories.push_back({card_id(record.charge.card), false});
    for (const auto& [id, is_shared] : memories) {
      const std::string key = keys::stamped(keys::attempts(id), stamp);
      if (const std::optional<std::string> row = source.get(key))
        is_shared ? put_in_all(key, *row) : own.builder.put(key, *row);
    }
    std::vector<Name> names = clearings_of(record);
    names.push_back(Name::of(record.charge.id));
    for (NewPartition& other : targets_) {
      other.builder.commit_if_full();
      if (&other == &own) continue;
      for (const Name& name : names) other.records.add_name_elsewhere(name, home);
      if (was_ever_fraud(record)) other.records.add_fraud_elsewhere(stamp, {record.charge.id, record.charge.amount});
    }
  }

  std::optional<Record> record_of(std::string_view key, std::string_view value) {
    const Entry entry = codec::decode_entry(value, keys::number_in(key), vector_);
    for (Database* source : sources_) {
      if (std::optional<Record> record = RecordTable(*source).at({entry.time_ms, entry.sequence})) return record;
    }
    return std::nullopt;
  }

  // Each partition's cohort is a sample of its own cards. The graphs of these memories grow again with use.
  void take_cohort(const Database& source) {
    source.scan(keys::part(keys::kCohort, keys::Part::kEntry), [&](std::string_view key, std::string_view value) {
      if (const std::optional<Record> record = record_of(key, value)) {
        DatabaseBuilder& builder = targets_[place_of(record->charge.card)].builder;
        builder.put(key, value);
        builder.put(keys::part(keys::kCohort, keys::Part::kHead), codec::encode_head(0));
      }
      return true;
    });
  }

  void take_known_frauds() {
    const std::string entries = keys::part(keys::kKnownFrauds, keys::Part::kEntry);
    sources_.front()->scan(entries, [&](std::string_view key, std::string_view value) {
      if (!record_of(key, value)) return true;
      put_in_all(key, value);
      put_in_all(keys::part(keys::kKnownFrauds, keys::Part::kHead), codec::encode_head(0));
      return true;
    });
  }

  void finish() {
    uint64_t ever_learned = 0;
    for (const Database* source : sources_) {
      const Progress own = read_progress(*source);
      ever_learned = std::max(ever_learned, own.all_charges());
      progress_.next_sequence = std::max(progress_.next_sequence, own.next_sequence);
      progress_.newest_ms = std::max(progress_.newest_ms, own.newest_ms);
    }
    const size_t count = targets_.size();
    for (size_t index = 0; index < count; ++index) {
      Progress own = progress_;
      own.partition = {index, count};
      own.next_sequence += (index + count - own.next_sequence % count) % count;
      own.cohort_stride = std::max<uint64_t>(1, own.cohort_stride * sources_.size() / count);
      // It wraps below zero where the sequences have gaps, and the sum is right even so.
      own.charges_elsewhere = ever_learned - own.own_charges();
      own.first_currency = own.currency.code;
      own.reloads = own.shared = own.shared_digest = 0;
      own.filled.clear();
      NewPartition& target = targets_[index];
      target.histograms.save(target.builder.database());
      target.builder.put(keys::kProgress, codec::encode_progress(own));
      target.builder.finish();
    }
  }

  std::span<Database* const> sources_;
  std::deque<NewPartition> targets_;
  Progress progress_;
  std::vector<int16_t> vector_;
  size_t charges_ = 0;
};

}  // namespace

size_t repartition(std::span<Database* const> sources, std::span<const std::filesystem::path> folders) {
  return Repartitioner(sources, folders).run();
}

}  // namespace precedent
