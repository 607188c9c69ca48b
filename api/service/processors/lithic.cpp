#include <cmath>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <openssl/evp.h>

#include "api/input/fields/number.hpp"
#include "api/input/fields/time.hpp"
#include "api/input/fields/values.hpp"
#include "api/service/processors/processors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

// Empty unless the text is base64.
std::string from_base64(std::string text) {
  text.erase(text.find_last_not_of('=') + 1);
  const size_t size = text.size() * 3 / 4;
  text.append((4 - text.size() % 4) % 4, '=');
  std::string bytes(text.size(), '\0');
  const int decoded = EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes.data()),
                                      reinterpret_cast<const uint8_t*>(text.data()), static_cast<int>(text.size()));
  return bytes.substr(0, decoded < 0 ? 0 : size);
}

std::string lithic_signature(std::string_view secret, const std::string& content) {
  constexpr std::string_view kPrefix = "whsec_";
  if (secret.starts_with(kPrefix)) secret.remove_prefix(kPrefix.size());
  const std::string key = from_base64(std::string(trim(secret)));
  // With an empty key anyone could sign.
  if (key.empty()) throw std::runtime_error("Lithic's signing secret is not whsec_ followed by base64");
  const Digest digest = hmac_sha256(key, content);
  std::array<char, 2 * sizeof digest> signature{};
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(signature.data()), digest.data(), sizeof digest);
  return std::string("v1,") + signature.data();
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

const Processor kLithic{
    .name = "lithic",
    .secret_variable = "PRECEDENT_LITHIC_SECRET",
    .summary = "Decide a Lithic Auth Stream Access request",
    .headers = "webhook-id webhook-timestamp webhook-signature",
    .reply_schema = R"({"type": "object", "required": ["result"], "additionalProperties": false, "properties": {
      "result": {"type": "string", "enum": ["APPROVED", "SUSPECTED_FRAUD"]}, "token": {"type": "string"}}})",
    .verify = verify_lithic,
    .read = read_lithic,
    .reply = reply_to_lithic,
};

}  // namespace precedent
