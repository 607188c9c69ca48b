#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "engine/charge/answer.hpp"
#include "engine/score/model.hpp"
#include "engine/signals/facts.hpp"
#include "engine/signals/past.hpp"

namespace precedent {

// Each sentence is a fact that can be worked out again from the charges. Where there is nothing true and useful to say,
// the text is empty.

// A judged charge, with all that its reasons draw on.
struct Judged {
  const Charge& charge;
  const Past& past;
  const Facts& facts;
  const Model& model;
  const Answer& answer;

  // A span back from the charge in words, rounded up, so that whatever lay within it still does.
  std::string at_most(int64_t span_ms) const;
};

// For a group of the fixed signals.
std::string in_words(const Judged& judged, Group group);

// For one of the signals that the model's list adds.
std::string in_words(const Judged& judged, size_t signal);

// For the personal key that has been on the most cards.
std::string crowd_in_words(const Judged& judged);

// "2.5", "14", "1,200".
std::string rounded_number(double number);

}  // namespace precedent
