#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "api/input/fields/clock.hpp"
#include "api/input/fields/json.hpp"
#include "engine/charge/record.hpp"

namespace precedent {

// A JSON object from a request, read field by field. Every mistake is a FieldError that names the field.
class Fields {
 public:
  // Refuses keys other than `known`. It keeps a reference to `object`.
  Fields(const Json& object, std::span<const std::string_view> known);
  Fields(const Json& object, std::initializer_list<std::string_view> known)
      : Fields(object, std::span(known.begin(), known.size())) {}

  // Null if the field is absent or null.
  const Json* find(std::string_view name) const;
  const Json& required(const std::string& name) const;
  // Text or a whole number, not empty.
  std::string identifier(const std::string& name) const;
  // Text, a number or a truth value, as text. Empty if it is absent.
  std::string text(const std::string& name) const;
  Amount amount(const std::string& name) const;
  // Absent if the field is.
  std::optional<Moment> moment(const std::string& name, Zone zone) const;

 private:
  const Json& object_;
};

// A charge with its card beside it, not yet hashed.
std::pair<Charge, std::string> read_charge(const Json& object, Zone zone);

// These give the charge's id, and the follow-up without its author, and without a time unless it has its own.
std::pair<std::string, FollowUp> read_label_request(const Json& object, Zone zone);
std::pair<std::string, FollowUp> read_outcome_request(const Json& object, Zone zone);

}  // namespace precedent
