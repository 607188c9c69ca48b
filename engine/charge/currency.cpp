#include "engine/charge/currency.hpp"

#include <algorithm>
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

// How far, in nats, the amounts that name no currency are from an ordinary size if they are in this one.
double HomeCurrency::oddness(uint16_t currency) const {
  constexpr double kOrdinaryDollars = 35;
  return std::abs(unnamed_log_sum / static_cast<double>(unnamed) +
                  std::log(dollars_for_one(currency).value_or(1) / kOrdinaryDollars));
}

uint16_t HomeCurrency::code_after(const Charge& charge) const {
  // A named currency is likelier than the assumed dollar, and one that was chosen is not lightly dropped.
  constexpr double kHeadStart = 0.5;
  constexpr double kHysteresis = 0.7;
  const uint16_t candidate = pack_currency(charge.currency);
  // No other currency could be converted to one that has no rate.
  if (candidate == 0 || candidate == code || !charge.is_spending() || !dollars_for_one(candidate)) return code;
  if (unnamed <= named) return code == 0 ? candidate : code;
  return oddness(candidate) < oddness(code) + (code == 0 ? kHeadStart : -kHysteresis) ? candidate : code;
}

void HomeCurrency::learn(const Charge& charge, uint16_t home) {
  constexpr uint64_t kClearLead = 16;
  constexpr double kFarLessOdd = 1.5;
  code = home;
  if (!charge.is_spending()) return;
  const uint16_t currency = pack_currency(charge.currency);
  ++(currency == 0 ? unnamed : named);
  if (currency == 0) unnamed_log_sum += std::log(charge.amount.major());
  if (was_configured) return;
  if (unnamed > named) {
    if (unnamed >= kClearLead && oddness(0) + kFarLessOdd < oddness(code)) code = 0;
    return;
  }
  // The Boyer-Moore majority vote finds the commonest currency without a count for each.
  if (rival_lead == 0) rival = currency;
  rival_lead = currency == rival ? std::min(rival_lead + 1, std::max(kClearLead, named / 4)) : rival_lead - 1;
  if (rival_lead >= std::max(kClearLead, named / 8) && dollars_for_one(rival)) code = rival;
}

}  // namespace precedent
