#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/units.hpp"

namespace precedent {

class Hmac;

// A keyed hash of a card. The card itself never gets past the input layer.
struct CardKey {
  std::array<uint8_t, 16> bytes{};

  static CardKey of(std::string_view card, std::string_view hashing_key);
  static CardKey of(std::string_view card, Hmac& keyed);
  // Without putting the card in its standard spelling first.
  static CardKey of_exactly(std::string_view text, Hmac& keyed);
  auto operator<=>(const CardKey&) const = default;
};

struct CardKeyHash {
  size_t operator()(const CardKey& key) const noexcept {
    size_t hash = 0;
    std::memcpy(&hash, key.bytes.data(), sizeof hash);
    return hash;
  }
};

// A card as a request names it.
struct CardKeys {
  CardKey standard;
  std::vector<CardKey> possible{};  // Of its spellings. Empty unless the store began before format 3.
};

struct Moment {
  int64_t unix_ms = 0;
  int16_t offset_minutes = 0;  // Local time less UTC.
  bool has_hour = true;        // False for a bare date, which is held as the start of its local day.

  int64_t local_ms() const { return unix_ms + offset_minutes * kMinuteMs; }
  // From 0 on Monday. 1970 began on a Thursday.
  int64_t weekday() const { return floor_mod(floor_div(local_ms(), kDayMs) + 3, 7); }
  double local_hour() const { return static_cast<double>(floor_mod(local_ms(), kDayMs)) / kHourMs; }
  // The offset only tells the local hour, so a retry that writes it another way is the same charge.
  bool operator==(const Moment& other) const { return unix_ms == other.unix_ms && has_hour == other.has_hour; }
};

// Exact money, in ten-thousandths of the major unit: the finest that ISO 4217 uses.
struct Amount {
  static constexpr int64_t kPerMajor = 10'000;
  static constexpr int64_t kMaxMajor = 1'000'000'000'000;

  int64_t ticks = 0;

  double major() const { return static_cast<double>(ticks) / kPerMajor; }
  std::string text() const;  // With two decimals, or as many more as it has.
  bool operator==(const Amount&) const = default;
};

// Degrees, in millionths.
struct Place {
  static constexpr double kPerDegree = 1e6;

  int32_t lat = 0;
  int32_t lon = 0;

  bool operator==(const Place&) const = default;
};

double kilometres_between(Place from, Place to);

// What an outside embedder made of a charge's text, projected, by the encoder's column. The input layer attaches it,
// because the engine opens no socket. It is not stored, and is no part of what makes two charges the same.
struct Embeddings {
  std::vector<std::vector<float>> by_column;

  bool operator==(const Embeddings& /*other*/) const { return true; }
};

// What rules need of the values that redaction changed or dropped: each one's `private_tag`, by its field's name. Like
// embeddings, it is not stored, and is no part of what makes two charges the same.
struct Originals {
  std::vector<std::pair<std::string, uint64_t>> tags;

  bool operator==(const Originals& /*other*/) const { return true; }
};

// One row. Empty text is a missing value.
struct Charge {
  std::string id;
  CardKey card;
  Moment time;
  Amount amount;
  std::string currency;
  std::string merchant;
  std::string merchant_name;
  std::string category;
  std::string country;
  std::string city;
  std::string kind;
  std::optional<Place> place;
  std::optional<bool> online;
  std::vector<std::pair<std::string, std::string>> attributes;  // Sorted by name; names are folded.

  Embeddings embeddings;
  Originals originals;
  // Only a row of a plain table, which is encoded and never scored, can be without these.
  bool has_time = true;
  bool has_amount = true;

  bool is_refund() const;
  bool is_balance_inquiry() const { return kind == "balance_inquiry"; }
  // A zero-amount check is one too.
  bool is_attempt() const { return !is_refund() && !is_balance_inquiry(); }
  bool is_spending() const { return amount.ticks > 0 && is_attempt(); }
  // Whether it was made without the card at a terminal, by its own word or by its entry mode's.
  bool is_remote() const;
  // The id of the authorisation that it says it adds to, if any.
  std::string_view increment_of() const { return attribute("increment_of"); }
  // Whether it agrees with that authorisation in card, merchant and currency.
  bool can_add_to(const Charge& first) const;

  // Feeds that have no merchant id are told apart by the merchant's name.
  std::string_view merchant_or_name() const { return merchant.empty() ? merchant_name : merchant; }

  std::string_view attribute(std::string_view name) const;
  bool operator==(const Charge&) const = default;
};

// The optional text fields by their public names, in the order in which they are stored. A new one is a member above
// and a line at the end here: requests, files, rules, exports and /openapi.json all follow this list.
inline constexpr std::array<std::pair<std::string_view, std::string Charge::*>, 7> kTextFields{{
    {"currency", &Charge::currency},
    {"merchant", &Charge::merchant},
    {"merchant_name", &Charge::merchant_name},
    {"category", &Charge::category},
    {"country", &Charge::country},
    {"city", &Charge::city},
    {"kind", &Charge::kind},
}};

// The public names of all its fields, in the order of an export.
inline constexpr auto kFieldNames = [] {
  std::array<std::string_view, kTextFields.size() + 7> names{"id", "card", "time", "amount"};
  size_t at = 4;
  for (const auto& field : kTextFields) names.at(at++) = field.first;
  for (const std::string_view name : {"lat", "lon", "online"}) names.at(at++) = name;
  return names;
}();

// Where a field is in `kTextFields`, if it is one of them.
std::optional<size_t> text_field_named(std::string_view name);

}  // namespace precedent
