#include "store/maintenance/verify.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "store/disk/audit.hpp"
#include "store/disk/list_table.hpp"
#include "store/disk/record_table.hpp"
#include "store/disk/replica_state.hpp"
#include "store/disk/rule_versions.hpp"
#include "store/disk/rulebook_source.hpp"
#include "store/disk/score_histograms.hpp"
#include "store/disk/stored_memory.hpp"
#include "store/disk/waiting_table.hpp"
#include "store/format/memory_codec.hpp"
#include "store/format/record_codec.hpp"
#include "store/query/progress.hpp"
#include "store/rebuild/copy.hpp"

namespace precedent {
namespace {

class Verifier {
 public:
  Verifier(const StoreReading& source, VerifyResult& verdict)
      : database_(*source.database), records_(*source.database), verdict_(verdict) {
    for (const Erasure& erasure : source.unfinished) erased_.insert(erasure.card);
  }

  void check(std::string_view key, std::string_view value) {
    const std::string_view table = key.substr(0, 1);
    if (table == keys::kCards) return check_card(key, value);
    if (table == keys::kShared) return check_memory(key.substr(0, keys::kCohort.size()), key, value);
    if (table == keys::kTimeline) {
      ++on_timeline_;
      records_.at(keys::stamp_in(key));
    } else if (table == keys::kQueue) {
      require(records_.at(keys::stamp_in(key)).has_value(), "an alert is for a charge that is missing");
    } else if (table == keys::kIds) {
      ++ids_;
    } else if (table == keys::kAttempts) {
      codec::decode_attempt(value, attempt_);
      require(is_partition_ || records_.at(keys::stamp_in(key)).has_value(),
              "a key's memory has a charge that is missing");
    } else if (table == keys::kMerchants) {
      codec::decode_merchant(value);
    } else if (table == keys::kMerchantNotes) {
      codec::decode_merchant_note(value);
    } else if (table == keys::kProgress) {
      next_sequence_ = codec::decode_progress(value).next_sequence;
    } else if (table == keys::kHistograms) {
      ScoreHistogram::decode(value);
    } else if (table == keys::kClearings) {
      Reader in(value);
      require(records_.at({in.integer(), in.count()}).has_value(), "a clearing is of a charge that is missing");
    } else if (table == keys::kLists) {
      decode_list_entry(value);
    } else if (table == keys::kWaiting) {
      decode_waiting(value);
    } else if (table == keys::kRuleVersions) {
      RuleVersion::decode(value);
    } else if (table == keys::kAudit) {
      AuditEntry::decode(value);
    } else if (table == keys::kReplica) {
      ReplicaState::decode(value);
    } else if (table == keys::kRulebook) {
      RulebookSource::of(database_);
    } else {
      constexpr std::array kOthers{keys::kDue,           keys::kErasures,       keys::kFraudsElsewhere,
                                   keys::kSharedChanges, keys::kNamesElsewhere, keys::kUnpurged,
                                   keys::kSweeps,        keys::kOutbox,         keys::kSerials};
      require(std::ranges::count(kOthers, table) > 0, "a key is of no known kind");
    }
  }

  void check_totals() const {
    require(ids_ == on_timeline_, "the id index and the timeline differ in length");
    require(sequences_end_ <= next_sequence_, "a charge is newer than the store's count of charges");
  }

 private:
  static void require(bool sound, const char* fault) {
    if (!sound) throw DamageError(fault);
  }

  void check_card(std::string_view key, std::string_view value) {
    const CardKey card = keys::card_in(key);
    const std::string space = keys::space(card);
    if (!key.starts_with(keys::part(space, keys::Part::kRecord))) return check_memory(space, key, value);
    const Record record = codec::decode_record(value, card, keys::number_in(key));
    const std::optional<Record> found = records_.find(record.charge.id).record;
    require(found && found->sequence == record.sequence, "a charge cannot be found by its id");
    sequences_end_ = std::max(sequences_end_, record.sequence + 1);
    if (erased_.contains(card)) return;
    ++verdict_.charges;
    verdict_.cards += static_cast<size_t>(std::exchange(last_card_, card) != card);
  }

  void check_memory(std::string_view space, std::string_view key, std::string_view value) {
    if (key.starts_with(keys::part(space, keys::Part::kEntry))) {
      codec::decode_entry(value, keys::number_in(key), vector_);
      if (std::exchange(last_space_, space) == space) return;
      require(database_.get(keys::part(space, keys::Part::kHead)).has_value(), "a memory has entries and no head");
    } else if (key == keys::part(space, keys::Part::kHead)) {
      verdict_.damaged_graphs += static_cast<size_t>(StoredMemory(database_, std::string(space), 0).was_rebuilt());
    }
  }

  const Database& database_;
  RecordTable records_;
  const bool is_partition_ = !read_progress(database_).partition.is_whole();  // Its keys have others' charges too.
  VerifyResult& verdict_;
  std::set<CardKey> erased_;  // In the journal alone.
  std::vector<int16_t> vector_;
  Attempt attempt_;
  std::optional<CardKey> last_card_;
  std::string last_space_;
  size_t ids_ = 0;
  size_t on_timeline_ = 0;
  uint64_t next_sequence_ = 0;
  uint64_t sequences_end_ = 0;
};

}  // namespace

VerifyResult verify(const std::filesystem::path& store) {
  VerifyResult verdict;
  try {
    const StoreReading source(store);

    Verifier verifier(source, verdict);
    ContentChecksum checksum;
    source.database->scan("", [&](std::string_view key, std::string_view value) {
      checksum.add(key, value);
      try {
        verifier.check(key, value);
      } catch (const DamageError& error) {
        const std::span bytes(reinterpret_cast<const uint8_t*>(key.data()), key.size());
        verdict.faults.push_back(fmt::format("key {}: {}", to_hex(bytes), error.what()));
      }
      return verdict.faults.size() < VerifyResult::kMaxFaults;
    });
    if (!verdict.faults.empty()) return verdict;
    verifier.check_totals();
    if (!source.marker.content.empty() && source.marker.content != checksum.text()) {
      verdict.faults.emplace_back("the backup's content does not match its checksum");
    }
  } catch (const DamageError& error) {
    verdict.faults.emplace_back(error.what());
  }
  return verdict;
}

}  // namespace precedent
