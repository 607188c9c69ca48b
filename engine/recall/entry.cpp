#include "engine/recall/entry.hpp"

#include <cmath>

#include "engine/base/text.hpp"

namespace precedent {
namespace {

void set_amount(Entry& entry, Amount amount, const std::string& currency, const Currencies& currencies) {
  const auto rate = currencies.rates.find(currency);
  const bool converted = rate != currencies.rates.end();
  entry.amount = static_cast<float>(std::abs(amount.major()) * (converted ? rate->second : 1));
  entry.unit = pack_currency(converted || currency.empty() ? currencies.base : currency);
}

}  // namespace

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

Entry Entry::of(const Charge& charge, const Currencies& currencies) {
  Entry entry;
  entry.time_ms = charge.time.unix_ms;
  entry.has_hour = charge.time.has_hour;
  set_amount(entry, charge.amount, charge.currency, currencies);
  entry.currency = pack_currency(charge.currency.empty() ? currencies.base : charge.currency);
  entry.merchant = static_cast<uint32_t>(tag_of(charge.merchant_or_name()));
  entry.category = static_cast<uint32_t>(tag_of(charge.category));
  entry.country = static_cast<uint32_t>(tag_of(charge.country));
  entry.place = charge.place.value_or(Place{});
  entry.has_place = charge.place.has_value();
  entry.has_channel = charge.online.has_value();
  entry.online = charge.online.value_or(false);
  entry.refund = charge.is_refund();
  return entry;
}

void Entry::take_standing(const Record& record, const Currencies& currencies) {
  const Standing standing = record.standing();
  label = standing.label;
  declined = standing.declined;
  reversed = standing.reversed;
  if (standing.cleared) set_amount(*this, *standing.cleared, record.charge.currency, currencies);
}

}  // namespace precedent
