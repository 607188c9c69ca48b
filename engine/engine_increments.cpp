// The part of Engine that keeps an authorisation and its increments as one.

#include <algorithm>

#include "engine/base/errors.hpp"
#include "engine/decide/retry.hpp"
#include "engine/engine.hpp"

namespace precedent {

namespace {

// An increment may name the one before it.
std::optional<Record> first_of_chain(Storage& storage, const Charge& increment) {
  std::optional<Record> named = storage.find(increment.increment_of());
  for (size_t steps = 0; named && named->is_increment && steps < Record::kMaxFollowUps; ++steps)
    named = storage.find(named->charge.increment_of());
  return named && !named->is_increment ? named : std::nullopt;
}

bool was_disputed(const Record& increment) {
  return std::ranges::any_of(increment.follow_ups,
                             [](const FollowUp& next) { return next.kind == FollowUp::Kind::kFraud && !next.is_copy; });
}

}  // namespace

// Absent unless the charge names an authorisation that it can be part of. It is then a charge like any other.
std::optional<Record> Engine::authorisation_of(const Charge& increment) {
  if (increment.increment_of().empty() || !increment.is_spending()) return std::nullopt;
  finish_segment();
  std::optional<Record> named;
  try {
    named = first_of_chain(storage_, increment);
  } catch (const DamageError&) {
    return std::nullopt;
  }
  const bool belongs = named && increment.can_add_to(named->charge) && named->charge.time.unix_ms >= horizon_ms_;
  return belongs && !named->is_full() ? named : std::nullopt;
}

// A dry run of the authorisation as if it had been for the new total, just before it was made, so that it is not its
// own predecessor. Once the authorisation has a label, that is worth more, and the increment keeps its own time.
Event Engine::as_whole(const Record& increment, const Record& authorisation) {
  const Charge& first = authorisation.charge;
  const Standing standing = authorisation.standing();
  Event whole;
  whole.kind = Event::Kind::kDryRun;
  Charge& charge = whole.record.charge = increment.charge;
  if (!standing.declined && !standing.reversed) charge.amount.ticks += standing.amount.value_or(first.amount).ticks;
  if (standing.label == Label::kUnknown) {
    charge.time = first.time;
    --charge.time.unix_ms;
  }
  for (const auto& [name, member] : kTextFields) {
    if ((charge.*member).empty()) charge.*member = first.*member;
  }
  if (!charge.place) charge.place = first.place;
  if (!charge.online) charge.online = first.online;
  charge.attributes.clear();
  std::ranges::set_union(increment.charge.attributes, first.attributes, std::back_inserter(charge.attributes), {},
                         &std::pair<std::string, std::string>::first, &std::pair<std::string, std::string>::first);
  return whole;
}

// As `confirmed_purchase`, for the authorisation's last increment, which no memory has.
std::optional<double> Engine::confirmed_increment(const Charge& retry, const Record& authorisation) {
  const auto last = std::find_if(authorisation.follow_ups.rbegin(), authorisation.follow_ups.rend(),
                                 [](const FollowUp& next) { return next.kind == FollowUp::Kind::kIncremented; });
  if (last == authorisation.follow_ups.rend() || last->amount != Amount{} || !authorisation.standing().confirmed)
    return std::nullopt;
  try {
    const std::optional<Record> stopped = storage_.find(last->id);
    if (stopped && stopped->standing().confirmed &&
        is_like_a_retry(retry.time.unix_ms - last->arrived_ms, retry.amount.major(), stopped->charge.amount.major()))
      return stopped->answer.score;
  } catch (const DamageError&) {  // It was reported, and the retry is judged as any increment is.
  }
  return std::nullopt;
}

void Engine::finish_increment(Event& event, Event& whole, bool learn) {
  finish_segment();
  Record& record = event.record;
  record.answer = std::move(whole.record.answer);
  record.answer.reasons.push_back("an increment, judged as one authorisation of " + whole.record.charge.amount.text());
  if (!learn) return;
  storage_.add(record);
  update_related(record, {FollowUp::Kind::kIncremented}, false);
}

// An authorisation learns what each increment holds, and takes its clearings and verdicts. Its label goes to them all.
void Engine::update_related(const Record& record, const FollowUp& cause, bool was_awaited) {
  using enum FollowUp::Kind;
  if (is_partition() && cause.kind == kCleared && !cause.id.empty()) share(SharedClearing{Name::of(cause.id, true)});
  try {
    if (!record.is_increment) return cause.is_verdict() && !cause.is_copy ? label_increments(record, cause) : void();
    finish_segment();
    std::optional<Record> authorisation = first_of_chain(storage_, record.charge);
    if (!authorisation) return;
    if (authorisation->count_increment(record)) {
      Event event;
      event.kind = Event::Kind::kFollowUp;
      event.record = *authorisation;
      update_entries(event, authorisation->standing().label);
      finish_segment();
    }
    if (cause.kind == kIncremented && record.awaited.empty() && authorisation->standing().label == Label::kFraud)
      label_increments(*authorisation, cause);
    // A file's label column says "genuine" of every row that was not itself disputed.
    if (cause.is_copy || (!cause.is_verdict() && cause.kind != kCleared) ||
        (was_awaited && cause.is_label() && cause.kind != kFraud && !was_disputed(record)))
      return;
    FollowUp passed = cause;
    passed.has_own_time = cause.has_own_time || was_awaited;
    follow_at_once(authorisation->charge.id, passed);
  } catch (const DamageError&) {  // It was reported, and the record at hand keeps its follow-up.
  }
}

void Engine::label_increments(const Record& authorisation, const FollowUp& cause) {
  const Label label = authorisation.standing().label;
  for (const FollowUp& part : authorisation.follow_ups) {
    std::optional<Record> increment = part.kind == FollowUp::Kind::kIncremented ? storage_.find(part.id) : std::nullopt;
    if (!increment || increment->is_full() || increment->standing().label == label) continue;
    // Not as a verdict of its own, which would supersede those that it awaits.
    const int64_t last_ms =
        increment->follow_ups.empty() ? increment->charge.time.unix_ms : increment->follow_ups.back().arrived_ms;
    increment->follow_ups.push_back({.kind = static_cast<FollowUp::Kind>(label),
                                     .arrived_ms = std::max(cause.arrived_ms, last_ms),
                                     .by = cause.by,
                                     .is_copy = true,
                                     .received_ms = cause.received_ms});
    storage_.update(*increment);
  }
}

}  // namespace precedent
