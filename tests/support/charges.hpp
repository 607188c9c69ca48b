#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/random.hpp"
#include "engine/calibrate/history.hpp"
#include "engine/event.hpp"

namespace precedent::test {

inline constexpr int64_t kStartMs = 20'089 * kDayMs;  // 2025-01-01.

CardKey card_named(std::string_view name);

// A charge with an id that no other has. Days count from kStartMs.
Event charge_on(std::string_view card, double day, double amount, std::string merchant = "grocer",
                std::string category = "5411");
Event follow_up_of(const Event& charge, FollowUp::Kind kind);

// Charges in time order over 120 days, from cards with habits. With `labelled`, one in 40 is a large fraud, and so is
// all at one merchant for twenty days in every forty; and each charge awaits its label for a week.
std::vector<Event> population(uint64_t seed, size_t cards, size_t count, bool labelled = false);

// All of an answer, with each signal's every bit, as text that shows where two differ.
std::string whole_answer(const Answer& answer);
std::vector<std::string> answers_of(std::span<const Event> events);
std::vector<double> scores_of(std::span<const Event> events);

// Empty if the two lists are the same.
std::string first_difference(const std::vector<std::string>& found, const std::vector<std::string>& expected);

// How many seeds a randomised test runs. `./x soak` multiplies it, through PRECEDENT_SOAK.
uint64_t rounds(uint64_t in_ci);

class ListedHistory final : public History {
 public:
  explicit ListedHistory(std::vector<Event> events) : events_(std::move(events)) {}

  void each_batch(int64_t until_ms, FunctionRef<void(std::span<Event>)> visit) const override;
  size_t size() const override { return events_.size(); }
  int64_t first_ms() const override { return events_.front().record.charge.time.unix_ms; }
  int64_t last_ms() const override { return events_.back().record.charge.time.unix_ms; }

 private:
  std::vector<Event> events_;
};

}  // namespace precedent::test
