#include "engine/charge/record.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

namespace precedent {
namespace {

bool says_the_same(const FollowUp& earlier, const FollowUp& next) {
  return earlier.kind == next.kind && earlier.amount == next.amount && (next.note.empty() || earlier.note == next.note);
}

void insert_by_arrival(std::vector<FollowUp>& list, const FollowUp& next) {
  list.insert(std::ranges::upper_bound(list, next.arrived_ms, {}, &FollowUp::arrived_ms), next);
}

}  // namespace

Standing Record::standing() const {
  Standing now;
  now.declined = answer.decision == Decision::kDecline;
  for (const FollowUp& next : follow_ups) {
    switch (next.kind) {
      case FollowUp::Kind::kApproved:
      case FollowUp::Kind::kDeclined:
        // A charge that has cleared was not declined, even if a decline is reported afterwards.
        now.declined = next.kind == FollowUp::Kind::kDeclined && !now.cleared;
        break;
      case FollowUp::Kind::kReversed:
        now.reversed = true;
        break;
      case FollowUp::Kind::kCleared:
        now.declined = now.reversed = false;
        now.cleared = next.amount.value_or(charge.amount);
        break;
      default:
        now.label = static_cast<Label>(next.kind);
    }
  }
  return now;
}

bool Record::was_declined_by_issuer() const {
  bool declined = false;
  for (const std::vector<FollowUp>* list : {&follow_ups, &awaited}) {
    for (const FollowUp& next : *list) {
      if (next.kind == FollowUp::Kind::kCleared) return false;
      if (next.kind == FollowUp::Kind::kApproved || next.kind == FollowUp::Kind::kDeclined)
        declined = next.kind == FollowUp::Kind::kDeclined;
    }
  }
  return declined;
}

Label Record::final_label() const {
  const auto last = std::find_if(awaited.rbegin(), awaited.rend(), std::mem_fn(&FollowUp::is_label));
  return last != awaited.rend() ? static_cast<Label>(last->kind) : standing().label;
}

bool Record::follow(FollowUp next) {
  const auto same_sort = [&](const FollowUp& other) { return other.is_label() == next.is_label(); };
  if (next.is_label()) std::ranges::copy_if(awaited, std::back_inserter(superseded), same_sort);
  if (superseded.size() > kMaxFollowUps) superseded.erase(superseded.begin(), superseded.end() - kMaxFollowUps);
  const bool supersedes = next.is_label() && std::erase_if(awaited, same_sort) > 0;
  const auto last = std::find_if(follow_ups.rbegin(), follow_ups.rend(), same_sort);
  if (!supersedes && last != follow_ups.rend() && says_the_same(*last, next)) return false;
  // The caller's clock may step back, but what arrives later must count as later.
  if (!follow_ups.empty()) next.arrived_ms = std::max(next.arrived_ms, follow_ups.back().arrived_ms + 1);
  follow_ups.push_back(std::move(next));
  return true;
}

bool Record::await(const FollowUp& next) {
  const auto is_it = [&](const FollowUp& other) {
    return (next.untimed || other.arrived_ms == next.arrived_ms) && says_the_same(other, next);
  };
  for (const std::vector<FollowUp>* list : {&follow_ups, &awaited, &superseded}) {
    if (std::ranges::any_of(*list, is_it)) return false;
  }
  // A file's "genuine" with no time says only that no fraud had been reported when the file was made.
  const auto last_label = std::find_if(follow_ups.rbegin(), follow_ups.rend(), std::mem_fn(&FollowUp::is_label));
  const bool has_verdict =
      last_label != follow_ups.rend() && !last_label->by.empty() && last_label->kind == FollowUp::Kind::kFraud;
  if (is_full() || (has_verdict && next.untimed && next.kind == FollowUp::Kind::kGenuine && next.by.empty()))
    return false;
  insert_by_arrival(awaited, next);
  return true;
}

void Record::take_awaited() {
  insert_by_arrival(follow_ups, awaited.front());
  awaited.erase(awaited.begin());
}

}  // namespace precedent
