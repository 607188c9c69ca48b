#include "engine/charge/charge.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/format.h>

#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/spelling.hpp"

namespace precedent {

CardKey CardKey::of(std::string_view card, std::string_view hashing_key) {
  Hmac keyed(hashing_key);
  return of(card, keyed);
}

CardKey CardKey::of(std::string_view card, Hmac& keyed) { return of_exactly(standard_card(card), keyed); }

CardKey CardKey::of_exactly(std::string_view text, Hmac& keyed) {
  const Digest digest = keyed(text);
  CardKey key;
  std::copy_n(digest.begin(), key.bytes.size(), key.bytes.begin());
  return key;
}

std::string Amount::text() const {
  const int64_t size = std::abs(ticks);
  std::string text = fmt::format("{}{}.{:04}", ticks < 0 ? "-" : "", size / kPerMajor, size % kPerMajor);
  for (int spare = 2; spare > 0 && text.back() == '0'; --spare) text.pop_back();
  return text;
}

double kilometres_between(Place from, Place to) {
  constexpr double kRadians = std::numbers::pi / 180 / Place::kPerDegree;
  constexpr double kEarthDiameterKm = 12'742;
  const double north = std::sin((to.lat - from.lat) * kRadians / 2);
  const double east = std::sin((to.lon - from.lon) * kRadians / 2);
  const double chord = north * north + std::cos(from.lat * kRadians) * std::cos(to.lat * kRadians) * east * east;
  return kEarthDiameterKm * std::asin(std::sqrt(std::clamp(chord, 0.0, 1.0)));
}

bool Charge::can_add_to(const Charge& first) const {
  const auto agree = [](std::string_view own, std::string_view other) {
    return own.empty() || tag_of(own) == tag_of(other);
  };
  return is_spending() && first.card == card && first.is_attempt() && agree(currency, first.currency) &&
         (merchant.empty() ? first.merchant_name.empty() || agree(merchant_name, first.merchant_name)
                           : agree(merchant, first.merchant));
}

bool Charge::is_refund() const { return amount.ticks < 0 || kind == "refund"; }

bool Charge::is_remote() const {
  static const std::array kRemote{tag_of("ecommerce"), tag_of("on_file"), tag_of("keyed")};
  return online.value_or(false) || std::ranges::count(kRemote, tag_of(attribute("entry_mode"))) > 0;
}

std::string_view Charge::attribute(std::string_view name) const {
  const auto found = std::lower_bound(attributes.begin(), attributes.end(), name,
                                      [](const auto& pair, std::string_view sought) { return pair.first < sought; });
  return found != attributes.end() && found->first == name ? std::string_view(found->second) : std::string_view();
}

std::optional<size_t> text_field_named(std::string_view name) {
  const auto* field = std::ranges::find(kTextFields, name, [](const auto& named) { return named.first; });
  return field == kTextFields.end() ? std::nullopt : std::optional<size_t>(field - kTextFields.begin());
}

}  // namespace precedent
