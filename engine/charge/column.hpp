#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/charge/charge.hpp"

namespace precedent {

// Reads one named field or attribute from charges. The name is resolved once, not for every charge.
class Column {
 public:
  explicit Column(std::string_view name);

  const std::string& name() const { return name_; }
  bool is_attribute() const { return source_ == Source::kAttribute; }
  bool is_time() const { return source_ == Source::kTime; }

  // Empty when missing. `spare` holds the text of a field that is not kept as text.
  std::string_view text(const Charge& charge, std::string& spare) const;

  // These throw FieldError for text that is not of the type.
  std::optional<double> number(const Charge& charge) const;
  std::optional<bool> boolean(const Charge& charge) const;

  // The card, the id and the label identify or give away a charge. Nothing may be learned from them.
  static bool is_forbidden(std::string_view name);

 private:
  enum class Source : uint8_t { kAttribute, kText, kMerchant, kTime, kAmount, kLat, kLon, kOnline };

  std::string name_;
  Source source_ = Source::kAttribute;
  std::string Charge::* member_ = nullptr;
};

}  // namespace precedent
