#include "engine/charge/currency.hpp"

#include <cmath>

namespace precedent {

uint16_t pack_currency(std::string_view code) {
  unsigned packed = 0;
  for (const char letter : code.substr(0, 3)) packed = packed << 5 | (static_cast<unsigned>(letter) & 31);
  return static_cast<uint16_t>(packed);
}

std::string unpack_currency(uint16_t packed) {
  std::string code;
  for (unsigned rest = packed; rest != 0; rest >>= 5) code.insert(code.begin(), static_cast<char>('@' + (rest & 31)));
  return code;
}

Rates::Rates(const Currencies& configured, uint16_t home) : home_(home) {
  for (const auto& [code, rate] : configured.rates) configured_[pack_currency(code)] = rate;
}

std::optional<double> Rates::foreign(uint16_t currency) const {
  if (const auto found = configured_.find(currency); found != configured_.end()) return found->second;
  const std::optional<double> dollars = dollars_for_one(currency);
  const std::optional<double> home_dollars = home_ == 0 ? 1 : dollars_for_one(home_);
  return dollars && home_dollars ? std::optional(*dollars / *home_dollars) : std::nullopt;
}

uint16_t HomeCurrency::given(const Charge& charge) const {
  constexpr double kOrdinaryDollars = 35;
  // In nats. A named currency is likelier than the assumed dollar, and one that was chosen is not lightly dropped.
  constexpr double kHeadStart = 0.5;
  constexpr double kHysteresis = 0.7;
  const uint16_t candidate = pack_currency(charge.currency);
  if (candidate == 0 || candidate == code) return code;
  if (unnamed <= named) return code == 0 ? candidate : code;
  const auto oddness = [&](uint16_t currency) {
    const double dollars = dollars_for_one(currency).value_or(1);
    return std::abs(unnamed_log_sum / static_cast<double>(unnamed) + std::log(dollars / kOrdinaryDollars));
  };
  return oddness(candidate) < oddness(code) + (code == 0 ? kHeadStart : -kHysteresis) ? candidate : code;
}

void HomeCurrency::learn(const Charge& charge, uint16_t home) {
  code = home;
  if (!charge.is_spending()) return;
  ++(charge.currency.empty() ? unnamed : named);
  if (charge.currency.empty()) unnamed_log_sum += std::log(charge.amount.major());
}

}  // namespace precedent
