// The half of Engine that applies labels and outcomes to charges it already has.

#include <cstdint>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"
#include "engine/engine.hpp"
#include "engine/shared/known_frauds.hpp"

namespace precedent {

void Engine::take_follow_up(Event& event) {
  std::string& id = event.record.charge.id;
  std::optional<Record> known;
  try {
    if (!event.masked_id.empty()) {
      finish_if_pending(event.masked_id);
      if (!storage_.find(id)) id = event.masked_id;
    }
    known = storage_.find(id);
    if (!known || known->charge.time.unix_ms < horizon_ms_) {
      event.status = !known && storage_.was_erased(id) ? Event::Status::kErased : Event::Status::kUnknown;
      return;
    }
  } catch (const DamageError&) {
    event.status = Event::Status::kDamaged;
    return;
  }
  if (event.kind == Event::Kind::kAwait) await(*known, event.record.awaited);
  Record& record = event.record = std::move(*known);
  if (event.kind == Event::Kind::kAwait) return;
  const Label was = record.standing().label;
  if (record.is_full()) {
    event.status = Event::Status::kFull;
  } else if (record.follow(event.follow_up)) {
    update_entries(event, was);
  } else {
    event.status = Event::Status::kRepeated;
  }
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
    if (record.awaited.empty() || record.awaited.front().arrived_ms >= time_ms ||
        record.charge.time.unix_ms < horizon_ms_)
      continue;
    ++arrival_count_;
    ++taken;
    const Label was = record.standing().label;
    record.take_awaited();
    update_entries(event, was);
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
  // Other cards must be judged without a change that came after them, so one that they could notice ends the segment.
  update_entry(storage_.cohort(), record, rate_of(record.charge), [&](bool vouches_alike) {
    if (!vouches_alike) finish_segment();
  });
  const Standing standing = record.standing();
  const bool changes_verdict = (was == Label::kFraud) != (standing.label == Label::kFraud);
  if (changes_verdict) {
    finish_segment();
    keys_.relabel(record, standing.label == Label::kFraud, horizon_ms_);
  }
  const auto take_standing = [&](Entry& entry) { entry.take_standing(record, std::nullopt); };
  // Most follow-ups need neither the charge's vector nor a rate.
  if (!changes_verdict && !standing.cleared &&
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
}

void Engine::update_shared_frauds(const Record& record, const Memory& card) {
  const std::optional<double> rate = rate_of(record.charge);
  Entry entry = Entry::of(record.charge, rate);
  entry.sequence = record.sequence;
  entry.take_standing(record, rate);

  const std::optional<uint32_t> slot = card.find(record.sequence);
  entry.over_daily_limit = !slot || card[*slot].over_daily_limit;
  if (const uint64_t tag = tag_of(record.charge.merchant_or_name()); tag != 0 && !entry.refund) {
    const bool quiet = slot && card[*slot].evidence < rulebook_.model->parameters.quiet_fraud_evidence;
    storage_.merchant(tag).count_fraud(entry.time_ms, quiet, entry.label == Label::kFraud ? 1 : -1);
  }
  std::vector<int16_t> vector;
  if (slot) vector.assign(card.index().at(*slot).begin(), card.index().at(*slot).end());
  known_frauds::update(storage_, entry, vector);
}

}  // namespace precedent
