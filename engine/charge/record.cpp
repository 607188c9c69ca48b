#include "engine/charge/record.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <utility>

namespace precedent {

namespace {

using Kind = FollowUp::Kind;

bool says_the_same(const FollowUp& earlier, const FollowUp& next) {
  return earlier.kind == next.kind && earlier.amount == next.amount && earlier.id == next.id &&
         (next.note.empty() || earlier.note == next.note);
}

// Kinds of one sort contradict each other, so the last of them stands.
Kind sort_of(const FollowUp& follow_up) {
  return follow_up.is_label() ? Kind::kUnknown : follow_up.kind == Kind::kDeclined ? Kind::kApproved : follow_up.kind;
}

bool has_its_id(std::span<const FollowUp> others, const FollowUp& next) {
  return !next.id.empty() && std::ranges::any_of(others, [&](const FollowUp& other) {
    return other.id == next.id && other.kind != Kind::kIncremented;
  });
}

void insert_by_arrival(std::vector<FollowUp>& list, const FollowUp& next) {
  list.insert(std::ranges::upper_bound(list, next.arrived_ms, {}, &FollowUp::arrived_ms), next);
}

// A thief who has the cardholder's phone can confirm too, so that does not undo a fraud.
Label label_after(Label label, std::span<const FollowUp> follow_ups) {
  for (const FollowUp& next : follow_ups) {
    if (next.is_label()) label = static_cast<Label>(next.kind);
    if (next.kind == Kind::kDenied) label = Label::kFraud;
    if (next.kind == Kind::kConfirmed && label == Label::kUnknown) label = Label::kGenuine;
  }
  return label;
}

// Clearings, or reversals. Those with ids add up, and one without takes the place of the last.
struct Parts {
  int64_t total = 0;
  int64_t last = 0;

  int64_t before(const FollowUp& next) const { return next.id.empty() ? total - last : total; }
  void add(const FollowUp& next, int64_t ticks) {
    total = before(next) + ticks;
    last = ticks;
  }
};

// Follows an authorisation's money, in ticks.
struct Money {
  const Charge& charge;
  bool declined;
  bool reversed = false;
  bool has_cleared = false;
  bool has_amounts = false;
  bool reversed_last = false;  // A part, after the last clearing.
  bool has_increments = false;
  const FollowUp* adjustment = nullptr;  // The one that stands.
  int64_t increments = 0;                // Since then, as are `released`.
  Parts released{};
  Parts cleared{};

  static int64_t size_of(const FollowUp& next) { return std::abs(next.amount.value_or(Amount{}).ticks); }

  int64_t held() const {
    const int64_t first = declined && has_increments ? 0 : std::abs(charge.amount.ticks);
    return (adjustment != nullptr ? size_of(*adjustment) : first) + increments - released.total;
  }

  // Of two at one moment the lower stands, whichever came first.
  void adjust(const FollowUp& next) {
    if (adjustment != nullptr && adjustment->arrived_ms == next.arrived_ms && size_of(*adjustment) < size_of(next))
      return;
    adjustment = &next;
    has_amounts = true;
    increments = 0;
    released = {};
    reversed = reversed_last = false;
  }

  void clear(const FollowUp& next) {
    declined = declined && has_increments;
    const int64_t given = next.amount ? next.amount->ticks : std::max<int64_t>(0, held() - cleared.before(next));
    cleared.add(next, charge.is_refund() ? std::abs(given) : given);
    reversed = reversed_last = false;
    has_cleared = true;
  }

  void take(const FollowUp& next) {
    const int64_t ticks = size_of(next);
    has_amounts = has_amounts || next.amount || next.kind == Kind::kCleared;
    if (sort_of(next) == Kind::kApproved) declined = next.kind == Kind::kDeclined && !has_cleared;
    if (next.kind == Kind::kCleared) clear(next);
    if (next.kind == Kind::kAdjusted ||
        (next.kind == Kind::kReversed && next.id == FollowUp::kEndOfHold && !next.amount))
      return adjust(next);
    if (next.kind == Kind::kReversed && !next.amount) reversed = true;
    if (next.kind == Kind::kReversed && next.amount) {
      released.add(next, ticks);
      reversed_last = true;
    }
    if (next.kind != Kind::kIncremented || ticks == 0) return;
    if (std::exchange(reversed, false)) released = {released.total + held()};
    increments += ticks;
    has_increments = true;
  }

  // Releasing the part that did not clear takes nothing from the part that did.
  int64_t left() const {
    return !has_cleared ? held() : reversed_last ? std::min(cleared.total, held()) : cleared.total;
  }
};

}  // namespace

bool FollowUp::repeats(std::span<const FollowUp> earlier) const {
  if (!id.empty()) return has_its_id(earlier, *this);
  const auto last = std::find_if(earlier.rbegin(), earlier.rend(), [&](const FollowUp& other) {
    return sort_of(other) == sort_of(*this) && other.id.empty();
  });
  return last != earlier.rend() && says_the_same(*last, *this);
}

Standing Record::standing() const {
  Money money{charge, stops(answer.decision)};
  Standing now;
  for (const FollowUp& next : follow_ups) {
    money.take(next);
    now.confirmed = now.confirmed || next.kind == Kind::kConfirmed;
  }
  now.label = label_after(Label::kUnknown, follow_ups);
  now.confirmed = now.confirmed && now.label == Label::kGenuine;
  now.first_declined = money.declined;
  now.declined = money.declined && !money.has_increments;
  now.reversed = money.reversed || (money.has_amounts && money.left() <= 0 && charge.amount.ticks != 0);
  if (money.has_amounts) now.amount = {std::max<int64_t>(0, money.left())};
  return now;
}

bool Record::was_declined_by_issuer() const {
  bool declined = false;
  for (const std::vector<FollowUp>* list : {&follow_ups, &awaited}) {
    for (const FollowUp& next : *list) {
      if (next.kind == Kind::kCleared) return false;
      if (sort_of(next) == Kind::kApproved) declined = next.kind == Kind::kDeclined;
    }
  }
  return declined;
}

Label Record::final_label() const {
  if (is_part_of_fraud) return Label::kFraud;
  if (awaited.empty() || (awaited.size() == 1 && follow_ups.empty()))
    return label_after(Label::kUnknown, awaited.empty() ? follow_ups : awaited);
  std::vector<FollowUp> all = follow_ups;
  for (const FollowUp& next : awaited) insert_by_arrival(all, next);
  return label_after(Label::kUnknown, all);
}

// A file's "genuine" with no time says only that no fraud had been reported when the file was made.
bool Record::ignores_from_file(const FollowUp& next, bool is_sent) const {
  const auto is_it = [&](const FollowUp& other) {
    return (next.untimed || std::max(other.arrived_ms, charge.time.unix_ms) == next.arrived_ms) &&
           says_the_same(other, next);
  };
  for (const std::vector<FollowUp>* list : {&follow_ups, &awaited, &superseded}) {
    if (std::ranges::any_of(*list, is_it) || has_its_id(*list, next)) return true;
  }
  const auto verdict = std::find_if(follow_ups.rbegin(), follow_ups.rend(), std::mem_fn(&FollowUp::is_verdict));
  return next.untimed && next.kind == Kind::kGenuine && (is_sent || next.by.empty()) && verdict != follow_ups.rend() &&
         !verdict->by.empty() && label_after(Label::kUnknown, follow_ups) == Label::kFraud;
}

bool Record::follow(FollowUp next) {
  next.arrived_ms = std::max(next.arrived_ms, charge.time.unix_ms);
  // That all of the request was granted is no news.
  if (next.kind == Kind::kAdjusted && next.has_own_time && next.arrived_ms == charge.time.unix_ms &&
      next.amount == charge.amount)
    return false;
  if (next.has_own_time) {
    // A backfill's labels have no author, and often a time that was only assumed.
    for (const FollowUp& other : follow_ups) {
      if (next.is_label() && other.is_label() && other.by.empty())
        next.arrived_ms = std::max(next.arrived_ms, other.arrived_ms);
    }
  }
  const auto is_it = [&](const FollowUp& other) {
    return other.arrived_ms == next.arrived_ms && says_the_same(other, next);
  };
  if (has_its_id(follow_ups, next) || has_its_id(awaited, next) || (next.untimed && ignores_from_file(next, true)) ||
      (next.has_own_time && std::ranges::any_of(follow_ups, is_it)))
    return false;

  if (next.is_label()) std::ranges::copy_if(awaited, std::back_inserter(superseded), &FollowUp::is_label);
  if (superseded.size() > kMaxFollowUps) superseded.erase(superseded.begin(), superseded.end() - kMaxFollowUps);
  const bool supersedes = next.is_label() && std::erase_if(awaited, std::mem_fn(&FollowUp::is_label)) > 0;
  if (!next.has_own_time) {
    // The cardholder's answer may have changed the label since it was last given.
    const bool relabels = next.is_label() && static_cast<Label>(next.kind) != label_after(Label::kUnknown, follow_ups);
    if (!supersedes && !relabels && next.repeats(follow_ups)) return false;
    // The caller's clock may step back, but what arrives later must count as later.
    if (!follow_ups.empty()) next.arrived_ms = std::max(next.arrived_ms, follow_ups.back().arrived_ms + 1);
  }
  insert_by_arrival(follow_ups, next);
  return true;
}

bool Record::await(const FollowUp& next) {
  if (is_full() || ignores_from_file(next, false)) return false;
  awaited.insert(std::ranges::upper_bound(awaited, next.due_ms(), {}, &FollowUp::due_ms), next);
  return true;
}

void Record::take_awaited() {
  insert_by_arrival(follow_ups, awaited.front());
  awaited.erase(awaited.begin());
}

bool Record::count_increment(const Record& increment) {
  Money own{increment.charge, stops(increment.answer.decision)};
  for (const FollowUp& next : increment.follow_ups) own.take(next);
  const Amount adds{own.declined || own.reversed ? 0 : std::max<int64_t>(0, own.held())};
  for (FollowUp& known : follow_ups) {
    if (known.kind == Kind::kIncremented && known.id == increment.charge.id)
      return std::exchange(known.amount, adds) != adds;
  }
  if (is_full()) return false;
  insert_by_arrival(follow_ups, {.kind = Kind::kIncremented,
                                 .arrived_ms = increment.charge.time.unix_ms,
                                 .amount = adds,
                                 .id = increment.charge.id});
  return true;
}

}  // namespace precedent
