#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/input/fields/number.hpp"
#include "api/input/fields/time.hpp"
#include "api/input/fields/values.hpp"
#include "api/service/processors/processors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

void verify_stripe(const Request& request, std::span<const std::string> secrets, int64_t now_ms, int64_t max_age_ms) {
  std::string_view signed_at;
  std::vector<std::string_view> offered;
  for (const std::string_view padded : split(request.header("stripe-signature"), ",")) {
    const std::string_view part = trim(padded);
    if (part.starts_with("t=")) signed_at = part.substr(2);
    if (part.starts_with("v1=")) offered.push_back(part.substr(3));
  }
  std::vector<std::string> right;
  for (const std::string& secret : secrets)
    right.push_back(to_hex(hmac_sha256(secret, std::string(signed_at) + "." + request.body)));
  check_signature(offered, right, signed_at, now_ms, max_age_ms);
}

// Stripe departs from ISO 4217 in two currencies.
int stripe_minor_digits(std::string_view currency) {
  if (currency == "ISK") return 2;
  return currency == "MGA" ? 0 : iso_minor_digits(currency);
}

std::optional<Authorisation> read_stripe(const Request& /*request*/, const Json& body) {
  if (text_at(body, "/type") != "issuing_authorization.request") return std::nullopt;
  Authorisation found;
  Charge& charge = found.charge;
  charge.id = required_text(text_at(body, "/data/object/id"), "data.object.id");
  const std::string expanded = text_at(body, "/data/object/card/id");
  found.card = required_text(expanded.empty() ? text_at(body, "/data/object/card") : expanded, "data.object.card");
  found.request = text_at(body, "/id");
  const std::string created = text_at(body, "/created");
  charge.time = read_time(created.empty() ? text_at(body, "/data/object/created") : created, {}, "created");
  found.requested_ms = charge.time.unix_ms;
  // The object's own amount is what has been approved so far. What is asked for now is in the pending request.
  set_field(charge, "currency", text_at(body, "/data/object/pending_request/currency"));
  charge.amount = to_amount(text_at(body, "/data/object/pending_request/amount"), "data.object.pending_request.amount",
                            stripe_minor_digits(charge.currency));
  set_field(charge, "merchant", text_at(body, "/data/object/merchant_data/network_id"));
  set_field(charge, "merchant_name", text_at(body, "/data/object/merchant_data/name"));
  set_field(charge, "category", text_at(body, "/data/object/merchant_data/category_code"));
  set_field(charge, "country", text_at(body, "/data/object/merchant_data/country"));
  set_field(charge, "city", text_at(body, "/data/object/merchant_data/city"));
  charge.online = read_channel(text_at(body, "/data/object/authorization_method"));
  return found;
}

Response reply_to_stripe(const Json& body, bool approved) {
  const std::string version = text_at(body, "/api_version");
  const bool plain = !version.empty() && version.size() < 64 &&
                     version.find_first_not_of("0123456789-.abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  Response response = json_response({{"approved", approved}});
  response.headers.emplace_back("Stripe-Version", plain ? version : "2022-08-01");
  return response;
}

}  // namespace

const Processor kStripe{
    .name = "stripe",
    .secret_variable = "PRECEDENT_STRIPE_SECRET",
    .summary = "Decide a Stripe Issuing authorisation",
    .headers = "Stripe-Signature",
    .reply_schema = R"({"type": "object", "properties": {"approved": {"type": "boolean"}},
                        "additionalProperties": false})",
    .verify = verify_stripe,
    .read = read_stripe,
    .reply = reply_to_stripe,
};

}  // namespace precedent
