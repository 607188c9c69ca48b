#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engine/charge/record.hpp"

namespace precedent {

struct Currencies {
  std::string base;                     // Also the currency of charges that name none.
  std::map<std::string, double> rates;  // Units of the base for one unit of each.
};

// An ISO 4217 code in 15 bits. Zero is none.
uint16_t pack_currency(std::string_view code);
std::string unpack_currency(uint16_t packed);

// Amounts are compared only within a currency. A source that names none is taken to use the card's own.
constexpr bool comparable(uint16_t unit, uint16_t other) { return unit == other || unit == 0 || other == 0; }

// What a memory keeps of a charge, beside its vector. Text is kept as tags, zero where it was missing.
struct Entry {
  uint64_t position = 0;  // Ascending within a memory.
  uint64_t sequence = 0;  // The charge's.
  int64_t time_ms = 0;
  float amount = 0;    // Unsigned, in `unit`.
  float evidence = 0;  // How odd the charge was in itself: what later charges carry forward.
  float score = 0;
  uint32_t merchant = 0;
  Place place;
  uint32_t category = 0;
  uint32_t country = 0;
  uint16_t currency = 0;
  uint16_t unit = 0;  // The base currency if there is a rate, else `currency`.
  Label label = Label::kUnknown;
  bool has_hour : 1 = false;
  bool has_place : 1 = false;
  bool has_channel : 1 = false;
  bool online : 1 = false;
  bool refund : 1 = false;
  bool declined : 1 = false;
  bool reversed : 1 = false;
  bool new_merchant : 1 = false;  // No charge at its merchant vouched for the card at the time.
  bool habitual : 1 = false;      // The card had made the same purchase on several days.

  static Entry of(const Charge& charge, const Currencies& currencies);

  // Brings the label, the outcome and the cleared amount up to date.
  void take_standing(const Record& record, const Currencies& currencies);

  bool is_spending() const { return amount > 0 && !refund && !reversed; }

  // Whether this charge speaks for later ones. A thief's first charge must not vouch for the second, so a charge waits
  // until it has matured, and one that was declined waits for ever. A genuine label ends either wait.
  bool vouches(int64_t matured_by_ms, bool even_if_declined = false) const {
    if (label == Label::kFraud || !is_spending()) return false;
    return label == Label::kGenuine || ((!declined || even_if_declined) && time_ms <= matured_by_ms);
  }

  bool operator==(const Entry&) const = default;
};

}  // namespace precedent
