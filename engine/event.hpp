#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/charge/record.hpp"
#include "engine/recall/storage.hpp"

namespace precedent {

struct Rulebook;

// What an event needs that is not about one charge.
struct Operation {
  Author author;
  CardKeys card{};
  CardKeys replacement{};
  std::shared_ptr<const Rulebook> rulebook{};
  // Of a reload, for the audit log.
  std::string description{};
  std::string action = "reload";
  std::string list{};
  std::vector<ListChange> changes{};
  // Among partitions, an erasure or a reissue has a first step: where the card is held its charges are erased, or the
  // replacement is found to have no past.
  bool is_first_step = false;
  size_t partition = 0;
  std::vector<SharedChange> shared{};
};

// One thing for the engine to do and, once it is done, what came of it.
struct Event {
  enum class Kind : uint8_t {
    kCharge,          // Score `record.charge`, learn it, and await `record.awaited`.
    kDryRun,          // Score it and learn nothing.
    kFollowUp,        // Apply `follow_up` at once to the charge whose id is `record.charge.id`.
    kAwait,           // Await `record.awaited` for that charge.
    kErase,           // Erase `operation->card`.
    kReissue,         // Give its memory to `operation->replacement`.
    kReload,          // Judge later events by `operation->rulebook`.
    kChangeList,      // Apply `operation->changes` to `operation->list`.
    kTurnOnCounters,  // Those that have filled have values from here on.
    kShared,          // Apply `operation->shared`, from `operation->partition`.
  };

  enum class Status : uint8_t {
    kDone,
    kRepeated,   // It had been done before. `record` is the stored one.
    kConflict,   // The id belongs to a different charge, or the replacement has a past.
    kUnknown,    // No charge has the id.
    kErased,     // The id's card was erased. A charge is scored but not learned.
    kWaiting,    // No charge has the id yet, and the follow-up is kept for one.
    kFull,       // The charge has as many follow-ups as it may, or the list as many entries, or too many wait.
    kDamaged,    // The store cannot read what the event needs. Nothing was done.
    kElsewhere,  // Its card or its id is in `partition`. Nothing was done.
  };

  Kind kind = Kind::kCharge;
  Record record;
  FollowUp follow_up;
  std::shared_ptr<const Operation> operation;
  Status status = Status::kDone;
  size_t erased_charges = 0;
  size_t changed_entries = 0;  // Added to a list, or removed from it.
  size_t partition = 0;
  std::vector<Event> waited;  // The follow-ups that had waited for it, as they were applied.

  // For a follow-up: it waits for its charge from `record.arrived_ms` until this time, if that is later.
  int64_t wait_until_ms = 0;
  // For a follow-up: `record.charge.id` is the id of one of its charge's clearings.
  bool names_clearing = false;
  // For a charge whose card the caller has replaced with another key for it: the standard one, which lists have.
  std::optional<CardKey> named_card;

  // For a charge that was stamped on arrival, so that its retry carries another time.
  bool any_time = false;
  // For a charge that the caller has compared with any that has its id, and found to be the same.
  bool is_vetted = false;
  // The id that the charge has if `record.charge.id` holds its card's number. Follow-ups wait under it.
  std::string masked_id;
  // For a charge whose id is masked: a store from before format 3 already knows it by the original id. It is not
  // learned again.
  bool had_unmasked = false;
  // For a charge: another partition has its id, as that of an erased one.
  bool is_erased_elsewhere = false;
  // For a backtest's charge: it is a copy, which its own card learns and other cards never see.
  bool is_copy = false;
  // For a backtest's charge: it is part of a made-up incident.
  bool is_planted = false;
  // For a backtest's charge: if it is declined, then as in real life no word ever comes that it was genuine.
  bool decline_stands = false;

  static Event of(Kind kind, Operation operation) {
    Event event;
    event.kind = kind;
    event.operation = std::make_shared<Operation>(std::move(operation));
    return event;
  }

  // For a label that was taken: a later one stands.
  bool is_superseded() const {
    return status == Status::kDone && follow_up.is_label() &&
           record.standing().label != static_cast<Label>(follow_up.kind);
  }
  bool is_operation() const { return kind >= Kind::kErase; }
  bool is_scored() const { return kind == Kind::kCharge || kind == Kind::kDryRun; }
};

// Appends the cards that these events will be scored against.
inline void list_cards(std::span<const Event> events, std::vector<CardKey>& cards) {
  for (const Event& event : events) {
    if (event.is_scored()) cards.push_back(event.record.charge.card);
  }
}

}  // namespace precedent
