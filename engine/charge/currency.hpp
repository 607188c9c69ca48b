#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "engine/charge/charge.hpp"

namespace precedent {

// As configured.
struct Currencies {
  std::string base;                     // Also the currency of charges that name none. It may be empty.
  std::map<std::string, double> rates;  // Units of the base for one unit of each.
};

// An ISO 4217 code in 15 bits. Zero is none.
uint16_t pack_currency(std::string_view code);
std::string unpack_currency(uint16_t packed);

// From the approximate rates that are built in, if they have the currency.
std::optional<double> dollars_for_one(uint16_t currency);

// Converts amounts to the home currency, in which they are all compared. Immutable.
class Rates {
 public:
  // A `home` of zero is one that no charge has named yet, and is taken to be worth a US dollar.
  Rates(const Currencies& configured, uint16_t home);

  uint16_t home() const { return home_; }

  // Units of the home currency for one of this, which is 1 for none. Absent if it has no rate.
  std::optional<double> of(uint16_t currency) const {
    return currency == 0 || currency == home_ ? 1 : foreign(currency);
  }

 private:
  std::optional<double> foreign(uint16_t currency) const;

  uint16_t home_;
  std::map<uint16_t, double> configured_;
};

// Finds the home currency where neither the configuration nor the model names it. It is the first that a charge names,
// until another is clearly commoner. But where most charges name none, it is the one in which their amounts are of an
// ordinary size, so that a history in unnamed dollars does not become yen at the first charge from Tokyo.
struct HomeCurrency {
  uint16_t code = 0;
  uint64_t named = 0;  // Counts of purchases that named a currency, and that did not.
  uint64_t unnamed = 0;
  double unnamed_log_sum = 0;
  uint16_t rival = 0;  // Replaces `code` once it leads by enough charges.
  uint64_t rival_lead = 0;
  bool was_configured = false;  // If so, `code` is kept even when the configuration is left out.

  // The home currency, taking this charge into account. Changes nothing.
  uint16_t code_after(const Charge& charge) const;
  void learn(const Charge& charge, uint16_t home);
  bool operator==(const HomeCurrency&) const = default;

 private:
  double oddness(uint16_t currency) const;
};

}  // namespace precedent
