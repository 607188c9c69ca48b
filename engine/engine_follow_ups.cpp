// The part of Engine that applies labels and outcomes to charges it already has.

#include <cstdint>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"
#include "engine/engine.hpp"
#include "engine/shared/known_frauds.hpp"

namespace precedent {

std::optional<Record> Engine::find_followed(Event& event) {
  std::string& id = event.record.charge.id;
  if (event.names_clearing) {
    finish_segment();
    return storage_.find_by_clearing(id);
  }
  std::optional<Record> known = storage_.find(id);
  if (known || event.masked_id.empty()) return known;
  finish_if_pending(event.masked_id);
  if (storage_.was_erased(id)) return known;
  id = event.masked_id;
  return storage_.find(id);
}

void Engine::take_follow_up(Event& event) {
  const int64_t now_ms = event.record.arrived_ms;
  std::optional<Record> known;
  try {
    const std::string sent_id = is_partition() ? event.record.charge.id : "";
    known = find_followed(event);
    const std::string& id = event.record.charge.id;
    if (!known && is_partition() && !storage_.was_erased(id) &&
        (is_elsewhere(sent_id, event.names_clearing, event) ||
         (id != sent_id && is_elsewhere(id, event.names_clearing, event))))
      return;
    if (!known || known->charge.time.unix_ms < horizon_ms_) {
      event.status =
          !known && storage_.was_erased(event.record.charge.id) ? Event::Status::kErased : Event::Status::kUnknown;
      if (!known && event.status == Event::Status::kUnknown && event.wait_until_ms > now_ms) keep_waiting(event);
      return;
    }
  } catch (const DamageError&) {
    event.status = Event::Status::kDamaged;
    return;
  }
  if (event.kind == Event::Kind::kAwait) await(*known, event.record.awaited);
  Record& record = event.record = std::move(*known);
  if (event.kind == Event::Kind::kAwait) return;

  FollowUp& follow_up = event.follow_up;
  // A stray charge from tomorrow must not put off a replay's follow-ups until then.
  const int64_t newest_ms = storage_.progress().newest_ms;
  if (!follow_up.received_ms) follow_up.received_ms = now_ms > 0 && newest_ms > now_ms + kMinuteMs ? now_ms : newest_ms;
  const Label was = record.standing().label;
  if (record.is_full()) {
    event.status = Record(record).follow(follow_up) ? Event::Status::kFull : Event::Status::kRepeated;
  } else if (record.follow(follow_up)) {
    update_entries(event, was);
    update_related(record, follow_up, false);
    if (follow_up.kind == FollowUp::Kind::kCleared && !follow_up.id.empty())
      take_waiting(follow_up.id, true, event, now_ms);
  } else {
    event.status = Event::Status::kRepeated;
    // An increment may have come since.
    if (follow_up.is_label() && !record.is_increment && !follow_up.has_own_time && !follow_up.untimed)
      update_related(record, follow_up, false);
  }
}

Event Engine::follow_at_once(const std::string& id, const FollowUp& follow_up, int64_t now_ms) {
  finish_segment();
  Event event;
  event.kind = Event::Kind::kFollowUp;
  event.record.charge.id = id;
  event.record.arrived_ms = now_ms;
  event.follow_up = follow_up;
  take_follow_up(event);
  finish_segment();
  return event;
}

void Engine::keep_waiting(Event& event) {
  const std::string& id = event.record.charge.id;
  const int64_t now_ms = event.record.arrived_ms;
  std::optional<Waiting> waiting = storage_.take_waiting(id, event.names_clearing);
  if (!waiting || waiting->until_ms <= now_ms) waiting = Waiting{0, id, event.names_clearing};
  // A record of no charge puts them in order, and knows a repeat.
  Record held;
  held.charge.time.unix_ms = kDistantPastMs;
  held.follow_ups = waiting->follow_ups;
  const bool was_full = held.is_full();
  if (!was_full && held.follow(event.follow_up)) {
    waiting->follow_ups = std::move(held.follow_ups);
    waiting->until_ms = event.wait_until_ms;
  }
  event.status = storage_.keep_waiting(*waiting, now_ms) && !was_full ? Event::Status::kWaiting : Event::Status::kFull;
}

// Gives the event's charge the follow-ups that wait under a name.
void Engine::take_waiting(const std::string& name, bool names_clearing, Event& event, int64_t now_ms) {
  if (storage_.progress().waiting == 0) return;
  const std::optional<Waiting> waiting = storage_.take_waiting(name, names_clearing);
  if (!waiting || waiting->until_ms <= now_ms) return;
  for (const FollowUp& follow_up : waiting->follow_ups)
    event.waited.push_back(follow_at_once(event.record.charge.id, follow_up, now_ms));
}

void Engine::await(Record& known, std::span<const FollowUp> follow_ups) {
  bool changed = false;
  for (const FollowUp& follow_up : follow_ups) changed = known.await(follow_up) || changed;
  if (changed) storage_.update(known);
}

// Applies up to `most` awaited follow-ups that are due before `time_ms`, and returns how many. Those of expired charges
// do not count, because only some kinds of storage still have them.
size_t Engine::take_due(int64_t time_ms, size_t most) {
  constexpr size_t kMaxArrivals = 2 * kStepCharges;
  size_t taken = 0;
  while (taken < most) {
    if (segment_due_ms_ < time_ms) finish_segment();
    if (arrival_count_ == kMaxArrivals) {
      finish();
      storage_.commit();
    }
    if (arrival_count_ == arrivals_.size()) arrivals_.emplace_back().kind = Event::Kind::kFollowUp;
    Event& event = arrivals_[arrival_count_];
    Record& record = event.record;
    if (!storage_.take_due(time_ms, record)) break;
    if (finish_if_pending(record.charge.id)) record = storage_.find(record.charge.id).value_or(Record());
    if (record.awaited.empty() || record.awaited.front().due_ms() >= time_ms ||
        record.charge.time.unix_ms < horizon_ms_)
      continue;
    ++arrival_count_;
    ++taken;
    const Label was = record.standing().label;
    const FollowUp arrived = record.awaited.front();
    record.take_awaited();
    update_entries(event, was);
    update_related(record, arrived, true);
  }
  return taken;
}

void Engine::update_entry(Memory& memory, const Record& record, std::optional<double> rate,
                          FunctionRef<void(bool)> before) {
  const std::optional<uint32_t> slot = memory.find(record.sequence);
  if (!slot) return;
  Entry entry = memory[*slot];
  entry.take_standing(record, rate);
  before(entry.vouches(kDistantFutureMs) == memory[*slot].vouches(kDistantFutureMs));
  memory.replace(*slot, entry);
}

void Engine::update_entries(Event& event, Label was) {
  const Record& record = event.record;
  if (record.is_increment) return storage_.update(record);
  // Other cards must be judged without a change that came after them, so one that they could notice ends the segment.
  update_entry(storage_.cohort(), record, rate_of(record.charge), [&](bool vouches_alike) {
    if (!vouches_alike) finish_segment();
  });
  const Standing standing = record.standing();
  const bool changes_verdict = (was == Label::kFraud) != (standing.label == Label::kFraud);
  if (changes_verdict) {
    finish_segment();
    share(keys_.relabel(record, standing.label == Label::kFraud, horizon_ms_));
  }
  const auto take_standing = [&](Entry& entry) { entry.take_standing(record, std::nullopt); };
  // Most follow-ups need neither the charge's vector nor a rate.
  if (!changes_verdict && !standing.amount &&
      storage_.change_unloaded(record.charge.card, record.sequence, take_standing))
    return storage_.update(record);
  Memory* card = nullptr;
  try {
    card = &storage_.memory(record.charge.card);
  } catch (const DamageError&) {
    // The record keeps the follow-up, and salvaging the store rebuilds the card's memory from its records.
    return storage_.update(record);
  }
  with_current_rates(*card);
  if (changes_verdict) update_shared_frauds(record, *card);
  add_job(event, *card, true);
  // Rules count frauds as a charge is looked up, which is before its segment is judged.
  if (changes_verdict && reads_confirmed_frauds_) finish_segment();
}

void Engine::update_shared_frauds(const Record& record, const Memory& card) {
  const std::optional<double> rate = rate_of(record.charge);
  Entry entry = Entry::of(record.charge, rate);
  entry.sequence = record.sequence;
  entry.take_standing(record, rate);

  const std::optional<uint32_t> slot = card.find(record.sequence);
  entry.over_daily_limit = !slot || card[*slot].over_daily_limit;
  SharedFraud fraud{.entry = entry,
                    .merchant = entry.refund ? 0 : tag_of(record.charge.merchant_or_name()),
                    .is_quiet = slot && card[*slot].evidence < rulebook_.model->parameters.quiet_fraud_evidence,
                    .id = record.charge.id,
                    .amount = record.charge.amount};
  if (slot) fraud.vector.assign(card.index().at(*slot).begin(), card.index().at(*slot).end());
  take_fraud(fraud);
  share(std::move(fraud));
}

void Engine::take_fraud(const SharedFraud& fraud) {
  const Entry& entry = fraud.entry;
  if (fraud.merchant != 0)
    storage_.merchant(fraud.merchant).count_fraud(entry.time_ms, fraud.is_quiet, entry.label == Label::kFraud ? 1 : -1);
  known_frauds::update(storage_, entry, fraud.vector);
}

}  // namespace precedent
