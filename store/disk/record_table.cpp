#include "store/disk/record_table.hpp"

#include <algorithm>
#include <vector>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "store/disk/alert_queue.hpp"
#include "store/disk/traces.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {
namespace {

using Tombstone = RecordTable::Tombstone;

std::string id_value(Stamp stamp, std::optional<Tombstone> erased) {
  std::string value;
  Writer out(value);
  out.integer(stamp.time_ms);
  out.count(stamp.sequence);
  out.count(erased ? (erased->check | uint64_t{erased->request} << 32 | uint64_t{erased->declined} << 48) + 1 : 0);
  return value;
}

std::pair<Stamp, std::optional<Tombstone>> read_id_value(std::string_view value) {
  Reader in(value);
  const Stamp stamp{in.integer(), in.count()};
  const uint64_t erased = in.count();
  if (erased == 0) return {stamp, std::nullopt};
  const uint64_t bits = erased - 1;
  return {stamp, Tombstone{static_cast<uint32_t>(bits), static_cast<uint16_t>(bits >> 32), bits >> 48 != 0}};
}

// On the timeline a live charge has its card's key, and a tombstone has its key in the id index, which is shorter.
bool is_tombstone(std::string_view timeline_value) { return timeline_value.size() != sizeof(CardKey); }

Stamp due_stamp(const Record& record) { return {record.awaited.front().due_ms(), record.sequence}; }

}  // namespace

uint32_t RecordTable::check_of(std::string_view id, const CardKey& owner) {
  return static_cast<uint32_t>(quick_hash(keys::of_card(id, owner)));
}

uint16_t RecordTable::request_of(const Charge& charge) {
  const std::string_view request = charge.attribute("processor_request");
  return request.empty() ? 0 : static_cast<uint16_t>(quick_hash(request) | 1);
}

std::optional<Tombstone> RecordTable::tombstone_at(std::string_view id_key) const {
  const std::optional<std::string> value = database_.get(id_key);
  return value ? read_id_value(*value).second : std::nullopt;
}

RecordTable::Finding RecordTable::find(std::string_view id) const {
  const std::optional<std::string> value = database_.get(keys::id(id));
  if (!value) return {};
  const auto [stamp, erased] = read_id_value(*value);
  if (erased) return {std::nullopt, true, *erased};
  std::optional<Record> record = at(stamp);
  if (!record || record->charge.id != id) throw DamageError("the store is damaged: an id leads to no charge");
  return {std::move(record)};
}

std::optional<size_t> RecordTable::partition_with(const Name& name) const {
  const std::optional<std::string> value = database_.get(keys::elsewhere(name));
  return value ? std::optional<size_t>(Reader(*value).count(Partition::kMost - 1)) : std::nullopt;
}

void RecordTable::add_name_elsewhere(const Name& name, size_t partition) {
  std::string value;
  Writer(value).count(partition);
  database_.put(keys::elsewhere(name), value);
}

std::optional<Record> RecordTable::find_by_clearing(std::string_view id) const {
  const std::optional<std::string> value = database_.get(keys::clearing(Name::of(id, true)));
  return value ? at(read_id_value(*value).first) : std::nullopt;
}

std::optional<Record> RecordTable::follow(Stamp stamp, std::string_view timeline_value) const {
  if (is_tombstone(timeline_value)) return std::nullopt;
  std::optional<Record> record = of_card(Reader(timeline_value).fixed<CardKey>(), stamp.sequence);
  if (!record) throw DamageError("the store is damaged: its timeline names a charge that is missing");
  return record;
}

std::optional<Record> RecordTable::of_card(const CardKey& owner, uint64_t sequence) const {
  const std::optional<std::string> bytes = database_.get(keys::record(owner, sequence));
  return bytes ? std::optional(codec::decode_record(*bytes, owner, sequence)) : std::nullopt;
}

std::optional<Record> RecordTable::at(Stamp stamp) const {
  const std::optional<std::string> value = database_.get(keys::stamped(keys::kTimeline, stamp));
  return value ? follow(stamp, *value) : std::nullopt;
}

std::optional<Record> RecordTable::readable_at(Stamp stamp) const {
  std::optional<Record> record;
  database_.try_reading([&] { record = at(stamp); });
  return record;
}

std::optional<ChargeSummary> RecordTable::summary_at(Stamp stamp) const {
  if (const std::optional<Record> record = readable_at(stamp))
    return ChargeSummary{record->charge.id, record->charge.amount};
  std::optional<ChargeSummary> summary;
  database_.try_reading(
      [&] { summary = database_.get(keys::stamped(keys::kFraudsElsewhere, stamp)).transform(SummaryList::decode); });
  return summary;
}

void RecordTable::add_fraud_elsewhere(Stamp stamp, const ChargeSummary& summary) {
  database_.put(keys::stamped(keys::kFraudsElsewhere, stamp), SummaryList::encode(summary));
}

void RecordTable::each_by_time(Visitor visit, Stamp from) const {
  const auto step = [&](std::string_view key, std::string_view value) {
    std::optional<Record> record = follow(keys::stamp_in(key), value);
    return !record || visit(*record);
  };
  database_.scan(keys::kTimeline, step, keys::stamped(keys::kTimeline, from));
}

std::optional<Stamp> RecordTable::read_some(Stamp from, size_t most, std::vector<Record>& records) const {
  std::optional<Stamp> next;
  const auto step = [&](std::string_view key, std::string_view value) {
    if (most-- == 0) {
      next = keys::stamp_in(key);
    } else if (std::optional<Record> record = follow(keys::stamp_in(key), value)) {
      records.push_back(std::move(*record));
    }
    return !next;
  };
  database_.scan_readable(keys::kTimeline, step, keys::stamped(keys::kTimeline, from));
  return next;
}

void RecordTable::each_of_card(const CardKey& owner, Visitor visit, uint64_t before) const {
  const auto step = [&](std::string_view key, std::string_view value) {
    Record record = codec::decode_record(value, owner, keys::number_in(key));
    return visit(record);
  };
  database_.scan_back(keys::part(keys::space(owner), keys::Part::kRecord), step, keys::record(owner, before));
}

void RecordTable::add(const Record& record) {
  database_.put(keys::id(record.charge.id), id_value(stamp_of(record), std::nullopt));
  database_.put(keys::stamped(keys::kTimeline, stamp_of(record)), keys::of_card("", record.charge.card));
  first_kept_ = std::min(first_kept_, stamp_of(record));
  update(record);
}

void RecordTable::update(const Record& record) {
  database_.put(keys::record(record.charge.card, record.sequence), codec::encode_record(record));
  if (record.answer.decision != Decision::kApprove) index_alert(database_, record);
  for (const Name& name : clearings_of(record))
    database_.put(keys::clearing(name), id_value(stamp_of(record), std::nullopt));
  if (record.awaited.empty()) return;
  database_.put(keys::stamped(keys::kDue, due_stamp(record)), id_value(stamp_of(record), std::nullopt));
  first_due_ = std::min(first_due_, due_stamp(record));
}

void RecordTable::remove(const Record& record) {
  database_.erase(keys::record(record.charge.card, record.sequence));
  if (record.answer.decision != Decision::kApprove) unindex_alert(database_, record);
  for (const Name& name : clearings_of(record)) database_.erase(keys::clearing(name));
  if (!record.awaited.empty()) database_.erase(keys::stamped(keys::kDue, due_stamp(record)));
}

void RecordTable::replace_with_tombstone(const Record& record) {
  remove(record);
  const uint16_t request = request_of(record.charge);
  add_tombstone(
      keys::id(record.charge.id), stamp_of(record),
      {check_of(record.charge.id, record.charge.card), request, request != 0 && record.standing().first_declined});
}

void RecordTable::add_tombstone(std::string_view id_key, Stamp stamp, Tombstone tombstone) {
  database_.put(id_key, id_value(stamp, tombstone));
  database_.put(keys::stamped(keys::kTimeline, stamp), id_key);
}

// A tombstone can be recovered from the timeline or the id index, though only the id index has its check value.
void RecordTable::copy_tombstones(const Database& damaged) {
  damaged.scan_readable(keys::kTimeline, [&](std::string_view key, std::string_view value) {
    if (is_tombstone(value)) add_tombstone(value, keys::stamp_in(key), {});
    return true;
  });
  damaged.scan_readable(keys::kIds, [&](std::string_view key, std::string_view value) {
    if (const auto [stamp, erased] = read_id_value(value); erased) add_tombstone(key, stamp, *erased);
    return true;
  });
}

bool RecordTable::has_tombstone(Stamp stamp) const {
  const std::optional<std::string> value = database_.get(keys::stamped(keys::kTimeline, stamp));
  return value && is_tombstone(*value);
}

void RecordTable::expire(int64_t horizon_ms, size_t limit,
                         FunctionRef<void(const Name&, const std::optional<Record>&)> dropped) {
  std::vector<std::pair<Stamp, std::string>> old;
  const std::string from = keys::stamped(keys::kTimeline, std::exchange(first_kept_, {kDistantFutureMs, 0}));
  const auto collect = [&](std::string_view key, std::string_view value) {
    const Stamp stamp = keys::stamp_in(key);
    const bool goes = stamp.time_ms < horizon_ms && old.size() < limit;
    if (goes) {
      old.emplace_back(stamp, value);
    } else {
      first_kept_ = stamp;
    }
    return goes;
  };
  database_.scan_readable(keys::kTimeline, collect, from);
  for (const auto& [stamp, value] : old) {
    std::optional<Record> record;
    const bool readable = database_.try_reading([&, at = stamp, &card = value] { record = follow(at, card); });
    database_.erase(keys::stamped(keys::kTimeline, stamp));
    if (!readable) continue;
    const std::string id_key = record ? keys::id(record->charge.id) : value;
    database_.erase(id_key);
    if (record) remove(*record);
    dropped(keys::name_in(id_key), record);
  }
}

std::optional<Record> RecordTable::take_due(int64_t time_ms) {
  while (first_due_.time_ms < time_ms) {
    Stamp charge;
    const std::string from = keys::stamped(keys::kDue, std::exchange(first_due_, {kDistantFutureMs, 0}));
    const auto take_first = [&](std::string_view key, std::string_view value) {
      first_due_ = keys::stamp_in(key);
      Reader in(value);
      charge = {in.integer(), in.count()};
      return false;
    };
    database_.scan_readable(keys::kDue, take_first, from);
    if (first_due_.time_ms >= time_ms) break;
    database_.erase(keys::stamped(keys::kDue, first_due_));
    if (std::optional<Record> record = readable_at(charge)) return record;
  }
  return std::nullopt;
}

}  // namespace precedent
