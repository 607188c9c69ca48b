#include <fmt/format.h>
#include <boost/beast/core/detail/base64.hpp>
#include <cmath>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>
#include "api/fields/number.hpp"
#include "api/fields/time.hpp"
#include "api/fields/values.hpp"
#include "api/processors/processor.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

namespace base64 = boost::beast::detail::base64;

std::string lithic_signature(std::string_view secret, const std::string& content) {
  constexpr std::string_view kPrefix = "whsec_";
  if (secret.starts_with(kPrefix)) secret.remove_prefix(kPrefix.size());
  std::string key(secret.size(), '\0');
  key.resize(base64::decode(key.data(), secret.data(), secret.size()).first);
  // A secret that is not base64 would give an empty key, with which anyone could sign.
  if (key.size() < secret.size() / 2 || key.empty())
    throw std::runtime_error("Lithic's signing secret is not whsec_ followed by base64");
  const Digest digest = hmac_sha256(key, content);
  std::string signature(base64::encoded_size(digest.size()), '\0');
  base64::encode(signature.data(), digest.data(), digest.size());
  return "v1," + signature;
}

void verify_lithic(const Request& request, std::span<const std::string> secrets, int64_t now_ms, int64_t max_age_ms) {
  const std::string_view signed_at = request.header("webhook-timestamp");
  const std::string content = fmt::format("{}.{}.{}", request.header("webhook-id"), signed_at, request.body);
  std::vector<std::string> right;
  for (const std::string& secret : secrets) right.push_back(lithic_signature(secret, content));
  check_signature(split(request.header("webhook-signature"), " "), right, signed_at, now_ms, max_age_ms);
}

std::string first_of(const Json& body, std::initializer_list<const char*> pointers) {
  for (const char* pointer : pointers) {
    if (std::string text = text_at(body, pointer); !text.empty()) return text;
  }
  return "";
}

std::optional<Authorisation> read_lithic(const Request& request, const Json& body) {
  Authorisation found;
  Charge& charge = found.charge;
  charge.id = required_text(text_at(body, "/token"), "token");
  found.card = required_text(first_of(body, {"/card/token", "/card_token"}), "card.token");
  found.request = text_at(body, "/event_token");
  if (found.request.empty()) found.request = request.header("webhook-id");
  // `created` is when the transaction first occurred, so it is the time of the first request alone.
  found.requested_ms = read_time(request.header("webhook-timestamp"), {}, "webhook-timestamp").unix_ms;
  const std::string created = text_at(body, "/created");
  charge.time = created.empty() ? Moment{found.requested_ms} : read_time(created, {}, "created");
  set_field(charge, "currency", first_of(body, {"/amounts/cardholder/currency", "/cardholder_currency"}));
  charge.amount = to_amount(first_of(body, {"/amounts/cardholder/amount", "/authorization_amount", "/amount"}),
                            "amounts.cardholder.amount", iso_minor_digits(charge.currency));
  if (text_at(body, "/status").ends_with("CREDIT_AUTHORIZATION")) charge.amount.ticks = -std::abs(charge.amount.ticks);
  set_field(charge, "merchant", text_at(body, "/merchant/acceptor_id"));
  set_field(charge, "merchant_name", text_at(body, "/merchant/descriptor"));
  set_field(charge, "category", text_at(body, "/merchant/mcc"));
  const std::string country = text_at(body, "/merchant/country");
  set_field(charge, "country", country == "QZZ" ? "XK" : country);  // Kosovo has no ISO 3166 code.
  set_field(charge, "city", text_at(body, "/merchant/city"));
  const std::string card = text_at(body, "/pos/entry_mode/card");
  if (card == "PRESENT" || card == "NOT_PRESENT") charge.online = card == "NOT_PRESENT";
  if (text_at(body, "/pos/entry_mode/pan") == "ECOMMERCE") charge.online = true;
  return found;
}

Response reply_to_lithic(const Json& body, bool approved) {
  Json reply{{"result", approved ? "APPROVED" : "SUSPECTED_FRAUD"}};
  if (const std::string token = text_at(body, "/token"); !token.empty()) reply["token"] = token;
  return json_response(reply);
}

}  // namespace

const Processor kLithic{"lithic", verify_lithic, read_lithic, reply_to_lithic};

}  // namespace precedent
