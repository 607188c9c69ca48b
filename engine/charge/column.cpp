#include "engine/charge/column.hpp"

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace precedent {

Column::Column(std::string_view name) : name_(folded(name)) {
  if (const std::optional<size_t> field = text_field_named(name_)) {
    source_ = Source::kText;
    member_ = kTextFields[*field].second;
  }
  if (name_ == "merchant") source_ = Source::kMerchant;
  if (name_ == "time") source_ = Source::kTime;
  if (name_ == "amount") source_ = Source::kAmount;
  if (name_ == "lat") source_ = Source::kLat;
  if (name_ == "lon") source_ = Source::kLon;
  if (name_ == "online") source_ = Source::kOnline;
}

std::string_view Column::text(const Charge& charge, std::string& spare) const {
  switch (source_) {
    case Source::kAttribute:
      return charge.attribute(name_);
    case Source::kText:
      return charge.*member_;
    case Source::kMerchant:
      return charge.merchant_or_name();
    case Source::kOnline:
      if (!charge.online) return {};
      return *charge.online ? "true" : "false";
    default:
      const std::optional<double> value = number(charge);
      spare = value ? fmt::format("{}", *value) : "";
      return spare;
  }
}

std::optional<double> Column::number(const Charge& charge) const {
  switch (source_) {
    case Source::kTime:
      return charge.has_time ? std::optional(static_cast<double>(charge.time.unix_ms) / kSecondMs) : std::nullopt;
    case Source::kAmount:
      return charge.has_amount ? std::optional(charge.amount.major()) : std::nullopt;
    case Source::kLat:
      return charge.place ? std::optional(charge.place->lat / Place::kPerDegree) : std::nullopt;
    case Source::kLon:
      return charge.place ? std::optional(charge.place->lon / Place::kPerDegree) : std::nullopt;
    case Source::kOnline:
      return charge.online ? std::optional(*charge.online ? 1.0 : 0.0) : std::nullopt;
    default:
      std::string spare;
      const std::string_view written = text(charge, spare);
      if (written.empty()) return std::nullopt;
      if (const std::optional<double> value = plain_number(written)) return value;
      throw FieldError(name_, "is not a number");
  }
}

std::optional<bool> Column::boolean(const Charge& charge) const {
  if (source_ == Source::kOnline) return charge.online;
  std::string spare;
  const std::string_view written = text(charge, spare);
  if (written.empty()) return std::nullopt;
  if (const std::optional<bool> value = plain_boolean(written)) return value;
  throw FieldError(name_, "is not true/false, yes/no or 1/0");
}

bool Column::is_forbidden(std::string_view name) {
  const std::string word = folded(name);
  return word == "card" || word == "id" || word == "label" || word == "label_time";
}

}  // namespace precedent
