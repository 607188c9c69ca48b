#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/charge/answer.hpp"
#include "engine/charge/charge.hpp"
#include "engine/charge/column.hpp"

namespace precedent {

// A test of one field, attribute, or the score. A missing value passes none.
struct Condition {
  Column column;
  std::vector<uint64_t> one_of{};  // Each value's `tag_of` and `private_tag`.
  std::vector<uint64_t> none_of{};
  std::optional<bool> is{};
  std::optional<double> at_least{};
  std::optional<double> below{};

  bool holds(const Charge& charge, double score) const;
};

struct Rule {
  std::string name;
  Decision decision = Decision::kReview;
  std::vector<Condition> conditions;  // All must hold.
};

struct Policy {
  static constexpr size_t kMaxRules = 100;

  std::vector<Rule> rules;
  bool allow_unproven_declines = false;

  // The first rule that applies, or null.
  const Rule* match(const Charge& charge, double score) const;
};

}  // namespace precedent
