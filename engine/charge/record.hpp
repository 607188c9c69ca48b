#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/charge/answer.hpp"
#include "engine/charge/charge.hpp"

namespace precedent {

enum class Label : uint8_t { kUnknown, kGenuine, kFraud };

// Something learned about a charge after its answer: a label, or an outcome at the issuer.
struct FollowUp {
  // Stored, so new kinds go at the end. The first three are the values of Label.
  enum class Kind : uint8_t {
    kUnknown,
    kGenuine,
    kFraud,
    kApproved,
    kDeclined,
    kReversed,
    kCleared,
    kConfirmed,  // This and the next are the cardholder's answer to a challenge.
    kDenied,
    kAdjusted,     // Its amount is all that the issuer now holds.
    kIncremented,  // Only the engine adds it. Its id is the increment's.
  };
  static constexpr std::array<std::string_view, 11> kNames{"unknown",  "genuine",  "fraud",      "approved",
                                                           "declined", "reversed", "cleared",    "confirmed",
                                                           "denied",   "adjusted", "incremented"};

  // The id of a reversal of all that is still held, which leaves what has cleared.
  static constexpr std::string_view kEndOfHold = "end_of_hold";

  Kind kind = Kind::kUnknown;
  int64_t arrived_ms = 0;
  std::optional<Amount> amount{};  // Of a clearing, a partial reversal, an adjustment or an increment.
  std::string by{};
  std::string note{};
  std::string id{};           // Of an outcome. Two with the same one are the same message.
  bool has_own_time = false;  // Its sender gave `arrived_ms`, and it takes its place among the others by that.
  bool untimed = false;       // Its file gave no time. Not stored.
  bool is_copy = false;       // Every charge of its authorisation has it, so it is not passed on.
  // The time of the newest charge when a service took it, so that a replay can take it at the same point.
  std::optional<int64_t> received_ms{};

  // While it is awaited: it is taken before the first charge that is later than this.
  int64_t due_ms() const { return received_ms.value_or(arrived_ms); }
  bool may_have_amount() const { return kind == Kind::kCleared || kind == Kind::kReversed || kind == Kind::kAdjusted; }
  bool is_label() const { return kind <= Kind::kFraud; }
  // Whether it says if the charge was fraud.
  bool is_verdict() const { return is_label() || kind == Kind::kConfirmed || kind == Kind::kDenied; }
  std::string_view name() const { return kNames.at(static_cast<size_t>(kind)); }
  // Whether it is one of these again: by its id, or else by saying the same as the last of its sort.
  bool repeats(std::span<const FollowUp> earlier) const;
  bool operator==(const FollowUp&) const = default;
};

// Where a charge stands once its follow-ups are taken in order.
struct Standing {
  Label label = Label::kUnknown;
  bool declined = false;        // By the issuer or, until the issuer says otherwise, by the answer.
  bool first_declined = false;  // The same for its own request, whatever became of its increments.
  bool reversed = false;        // In full.
  bool confirmed = false;
  // Unsigned, after increments, adjustments, partial reversals and clearings. Absent if there were none.
  std::optional<Amount> amount;
};

// All that is kept of one charge.
struct Record {
  static constexpr size_t kMaxFollowUps = 256;

  Charge charge;
  uint64_t sequence = 0;   // Its place in the order in which the engine learned charges.
  int64_t arrived_ms = 0;  // Set by the caller; the engine has no clock.
  Answer answer;
  std::vector<FollowUp> follow_ups;  // In order of arrival.
  // Follow-ups from a file, as they come due. Each waits here until a charge is later than it.
  std::vector<FollowUp> awaited;
  // Labels from a file that a verdict replaced before they arrived. Importing the file again does not bring them back.
  std::vector<FollowUp> superseded;
  // It adds to the authorisation that it names, which is the one that memories have.
  bool is_increment = false;
  // After a reissue `charge.card` is the first card's key. This is then the `card_id` of the one that was used.
  uint64_t replacement = 0;
  // Set by a file's reader if an increment names it, for storage that keeps few records. Not stored.
  bool has_increments = false;
  // Set by a file's reader if any row of its authorisation ends as fraud. Not stored, and never scored.
  bool is_part_of_fraud = false;

  Standing standing() const;
  // Whether the issuer's last word, arrived or not, is that it declined the charge.
  bool was_declined_by_issuer() const;
  // The last label, whether or not it has arrived: what calibration aims at.
  Label final_label() const;

  bool is_full() const { return follow_ups.size() + awaited.size() >= kMaxFollowUps; }

  // Adds a follow-up that arrives now. False if it is a repeat. A label supersedes any that are awaited.
  bool follow(FollowUp next);
  // Adds to `awaited`, unless the record has had it from an earlier import, or it would only undo a verdict.
  bool await(const FollowUp& next);
  // Moves the first awaited follow-up to those that have arrived.
  void take_awaited();
  // Notes what one of its increments adds: nothing, if that was declined or reversed. False if it knew.
  bool count_increment(const Record& increment);

 private:
  // The author of one that `is_sent` to a service is only whoever sent the file.
  bool ignores_from_file(const FollowUp& next, bool is_sent) const;
};

}  // namespace precedent
