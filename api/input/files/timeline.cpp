#include "api/input/files/timeline.hpp"

#include <algorithm>
#include <tuple>

#include "api/input/files/row_identifier.hpp"
#include "engine/encode/encoder.hpp"
#include "store/format/record_codec.hpp"

namespace precedent {
Timeline::Timeline(FileSet& files, const Plan& plan, BadRows& bad)
    : label_delay_ms_(plan.label_delay_ms), embedding_(plan.embedding), threads_(plan.threads) {
  const Encoder encoder(plan.encoder);
  RowIdentifier identifier(plan.hashing_key, plan.known, files.wanted());
  IdResolver ids(plan.known != nullptr ? std::span(files.wanted().descriptive) : std::span<const std::string>());
  std::string bytes;
  const auto check = [&](RowContent& row, size_t /*file*/, size_t /*line*/) {
    if (!row.has_charge) return;
    encoder.check(row.charge);
    if (plan.now_ms) refuse_future(row.charge.time.unix_ms, *plan.now_ms, "time");
  };
  const auto take = [&](RowContent& row, size_t file, size_t line) {
    Charge& charge = row.charge;
    const bool generated = charge.id.empty();
    const std::string group = identifier.identify(row, files.is_export(file));
    if (row.has_charge || !row.follow_ups.empty()) ids.add(row, group, generated, place_of(file, line));

    if (!row.has_charge) return;
    if (generated) charge.id += "-1";
    increments_.note(charge);
    bytes.clear();
    Writer out(bytes);
    out.fixed(charge.card);
    out.fixed(row.had_unmasked);
    out.fixed(row.named_card.has_value());
    if (row.named_card) out.fixed(*row.named_card);
    codec::write(out, charge);
    codec::write(out, row.follow_ups);
    out.count(charge.originals.tags.size());
    for (const auto& [name, tag] : charge.originals.tags) {
      out.text(name);
      out.fixed(tag);
    }
    out.count(row.kept.size());
    for (const std::string& cell : row.kept) out.text(cell);
    rows_.add({charge.time.unix_ms, place_of(file, line)}, bytes);
    times_.add(charge.time.unix_ms);
  };
  files.read(bad, check, take, threads_);
  bad.check();
  std::tie(first_ms_, last_ms_) = times_.bulk();
  AsyncTask sorting(threads_);
  sorting.start([&] { rows_.finish(); });
  ids.resolve(plan.known, patches_, [&](uint64_t place, const std::string& cause) {
    const size_t file = place / place_of(1, 0);
    bad.add(file, files.name(file), place % place_of(1, 0), cause);
  });
  bad.check();
  patches_.finish();
  sorting.wait();
  bad.draft(files.size(), [&](size_t file) { return files.open(file); });
  if (increments_.empty()) return;
  Cursor cursor(*this, kDistantFutureMs);
  std::vector<std::string> kept;
  for (Event event; cursor.next(event, kept);) {
    if (event.kind == Event::Kind::kCharge) increments_.join(event.record);
  }
}

Timeline::Cursor::Cursor(const Timeline& timeline, int64_t until_ms)
    : rows_(timeline.rows_),
      patches_(timeline.patches_),
      until_ms_(until_ms),
      label_delay_ms_(timeline.label_delay_ms_),
      embedding_(timeline.embedding_),
      increments_(timeline.increments_) {}

bool Timeline::Cursor::next(Event& event, std::vector<std::string>& kept) {
  Record& record = event.record;
  while (true) {
    std::optional<Patch> patch;
    if (patches_.valid() && (!rows_.valid() || patches_.key() <= rows_.key())) {
      if (patches_.key().major >= until_ms_) return false;
      patch = Patch::decode(patches_.value());
      patches_.next();
    }
    if (patch && patch->action == Patch::Action::kFollowStored) {
      event.kind = Event::Kind::kAwait;
      record.charge.id = patch->id;
      record.awaited = patch->follow_ups;
      schedule(record.awaited, patch->charge_ms, label_delay_ms_);
      return true;
    }
    if (!rows_.valid() || rows_.key().major >= until_ms_) return false;
    Reader in(rows_.value());
    record.charge.card = in.fixed<CardKey>();
    event.had_unmasked = in.fixed<bool>();
    event.named_card = in.fixed<bool>() ? std::optional(in.fixed<CardKey>()) : std::nullopt;
    codec::read(in, record.charge);
    codec::read(in, record.awaited);
    record.charge.originals.tags.resize(in.count());
    for (auto& [name, tag] : record.charge.originals.tags) {
      name = in.text();
      tag = in.fixed<uint64_t>();
    }
    kept.resize(in.count());
    for (std::string& cell : kept) cell = in.text();
    rows_.next();
    if (patch && patch->action == Patch::Action::kDrop) continue;
    if (patch && patch->action == Patch::Action::kRenumber) record.charge.id = patch->id;
    if (patch && patch->action == Patch::Action::kFollow) record.awaited = patch->follow_ups;
    schedule(record.awaited, record.charge.time.unix_ms, label_delay_ms_);
    event.kind = Event::Kind::kCharge;
    event.is_vetted = true;
    increments_.mark(record);
    record.arrived_ms = record.charge.time.unix_ms;
    return true;
  }
}

bool Timeline::Cursor::next(Batch& batch) {
  batch.events.resize(Engine::kStepCharges);
  batch.kept.resize(Engine::kStepCharges);
  size_t count = 0;
  while (count < batch.events.size() && next(batch.events[count], batch.kept[count])) ++count;
  batch.events.resize(count);
  if (embedding_ != nullptr) embedding_->attach(batch.events, RetryPolicy::kRetry);
  return count > 0;
}

void Timeline::each_batch(int64_t until_ms, FunctionRef<void(std::span<Event>)> visit) const {
  run_pipelined(until_ms, [&](Batch& batch) { visit(batch.events); }, [](const Batch& /*done*/) {});
}

void Timeline::run_pipelined(int64_t until_ms, FunctionRef<void(Batch&)> work,
                             FunctionRef<void(const Batch&)> finish) const {
  Cursor cursor(*this, until_ms);
  Batch current;
  Batch other;
  AsyncTask beside(threads_);
  for (cursor.next(current); !current.events.empty(); std::swap(current, other)) {
    beside.start([&] {
      finish(other);
      cursor.next(other);
    });
    work(current);
    beside.wait();
  }
  finish(other);
}

}  // namespace precedent
