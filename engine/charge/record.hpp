#pragma once

#include <array>
#include <cstdint>
#include <optional>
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
  enum class Kind : uint8_t { kUnknown, kGenuine, kFraud, kApproved, kDeclined, kReversed, kCleared };
  static constexpr std::array<std::string_view, 7> kNames{"unknown",  "genuine",  "fraud",  "approved",
                                                          "declined", "reversed", "cleared"};

  Kind kind = Kind::kUnknown;
  int64_t arrived_ms = 0;
  std::optional<Amount> amount{};  // Of a clearing.
  std::string by{};
  std::string note{};
  bool untimed = false;  // Its file gave no time, so it arrives after the label delay. Not stored.

  bool is_label() const { return kind <= Kind::kFraud; }
  std::string_view name() const { return kNames.at(static_cast<size_t>(kind)); }
  bool operator==(const FollowUp&) const = default;
};

// Where a charge stands once its follow-ups are taken in order.
struct Standing {
  Label label = Label::kUnknown;
  bool declined = false;  // By the issuer or, until the issuer says otherwise, by the answer.
  bool reversed = false;
  std::optional<Amount> cleared;
};

// All that is kept of one charge.
struct Record {
  static constexpr size_t kMaxFollowUps = 256;

  Charge charge;
  uint64_t sequence = 0;   // Its place in the order in which the engine learned charges.
  int64_t arrived_ms = 0;  // Set by the caller; the engine has no clock.
  Answer answer;
  std::vector<FollowUp> follow_ups;  // In order of arrival.

  // Follow-ups from a file, in order of arrival. Each waits here until a charge is later than it.
  std::vector<FollowUp> awaited;

  // Labels from a file that a verdict replaced before they arrived. Importing the file again does not bring them back.
  std::vector<FollowUp> superseded;

  Standing standing() const;

  // Whether the issuer's last word, arrived or not, is that it declined the charge.
  bool was_declined_by_issuer() const;

  // The last label, whether or not it has arrived: what calibration aims at.
  Label final_label() const;

  bool is_full() const { return follow_ups.size() + awaited.size() >= kMaxFollowUps; }

  // Adds a follow-up that arrives now. False if it only repeats the last. A label supersedes any that are awaited.
  bool follow(FollowUp next);

  // Adds to `awaited`, unless the record has had it from an earlier import, or it would only undo a verdict.
  bool await(const FollowUp& next);

  // Moves the first awaited follow-up to those that have arrived.
  void take_awaited();
};

}  // namespace precedent
