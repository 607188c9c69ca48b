#include <cmath>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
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

void describe_lithic_checks(const Json& body, Charge& charge) {
  const std::string card = text_at(body, "/pos/entry_mode/card");
  const std::string holder = text_at(body, "/pos/entry_mode/cardholder");
  const std::string wallet = text_at(body, "/token_info/wallet_type");
  std::string_view mode = translated(
      holder,
      "REOCCURRING=on_file INSTALLMENT=on_file DEFERRED_BILLING=on_file MAIL_ORDER=keyed TELEPHONE_ORDER=keyed");
  if (mode.empty()) {
    mode = translated(text_at(body, "/pos/entry_mode/pan"),
                      "ICC=chip CONTACTLESS=contactless MAGNETIC_STRIPE=magstripe ERROR_MAGNETIC_STRIPE=magstripe "
                      "ECOMMERCE=ecommerce "
                      "CREDENTIAL_ON_FILE=on_file KEY_ENTERED=keyed MANUAL=keyed ERROR_KEYED=keyed");
  }
  if (card == "PRESENT" || read_channel(mode) == false) charge.online = false;
  if (card == "NOT_PRESENT" || holder == "NOT_PRESENT" || holder == "ELECTRONIC_ORDER" || read_channel(mode) == true ||
      text_at(body, "/transaction_initiator") == "MERCHANT")
    charge.online = true;
  // A merchant's own token is no wallet.
  set_attribute(charge, "entry_mode", !wallet.empty() && wallet != "MERCHANT" && mode != "on_file" ? "wallet" : mode);
  set_attribute(
      charge, "address_check",
      translated(
          text_at(body, "/avs/address_on_file_match"),
          "MATCH=match MATCH_ZIP_ONLY=match MATCH_ADDRESS_ONLY=match MISMATCH=mismatch NOT_PRESENT=not_provided"));
  set_attribute(charge, "three_ds",
                translated(text_at(body, "/cardholder_authentication/authentication_result"),
                           "SUCCESS=authenticated ATTEMPTS=attempted DECLINE=failed NONE=none"));
  set_attribute(charge, "network_score", text_at(body, "/network_risk_score"));
  if (text_at(body, "/status") == "BALANCE_INQUIRY") set_field(charge, "kind", "balance_inquiry");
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
  describe_lithic_checks(body, charge);

  return found;
}

Amount lithic_amount(const Json& event) {
  const int digits =
      iso_minor_digits(first_of(event, {"/amounts/cardholder/currency", "/amounts/settlement/currency"}));
  std::string amount = text_at(event, "/amounts/cardholder/amount");
  if (amount.empty() || amount == "0") amount = first_of(event, {"/amount", "/amounts/cardholder/amount"});
  return {std::abs(to_amount(amount, "events.amounts.cardholder.amount", digits).ticks)};
}

FollowUp lithic_outcome(FollowUp::Kind kind, const Json& event, std::optional<Amount> amount = {}) {
  using enum FollowUp::Kind;
  constexpr int64_t kLongestRequestMs = 6 * kSecondMs;
  // A decision must follow the reply that it may contradict, so it has no time of its own.
  FollowUp outcome = kind == kApproved || kind == kDeclined ? FollowUp{kind} : timed_follow_up(kind, event, "/created");
  outcome.id = required_text(text_at(event, "/token"), "events.token");
  outcome.amount = amount;
  // An increment is dated by its request, a moment after its event, and the total must come after it.
  if (kind == kAdjusted) outcome.arrived_ms += kLongestRequestMs;
  return outcome;
}

// Follows what a transaction holds, through its authorisations, advices and reversals.
struct LithicHold {
  bool has_cleared;
  bool is_approved = false;
  bool is_adjusted = false;  // By an advice or an increment. From then on each change is given as the new total.
  int64_t ticks = 0;

  std::optional<FollowUp> take(const Json& event, const std::string& type, bool went_through, bool voids) {
    using enum FollowUp::Kind;
    const bool is_advice = type == "AUTHORIZATION_ADVICE";
    if (type == "AUTHORIZATION" || is_advice) {
      if (!went_through && (is_advice || !is_approved)) return lithic_outcome(kDeclined, event);
      if (went_through)
        ticks = std::min((is_advice ? 0 : ticks) + lithic_amount(event).ticks, Amount::kMaxMajor * Amount::kPerMajor);
      if (!std::exchange(is_approved, true)) return lithic_outcome(kApproved, event);
      is_adjusted = true;
    } else if ((type == "AUTHORIZATION_REVERSAL" || type == "AUTHORIZATION_EXPIRY") && went_through && !has_cleared) {
      const std::optional<Amount> part = voids ? std::nullopt : std::optional(lithic_amount(event));
      ticks = part ? std::max<int64_t>(0, ticks - part->ticks) : 0;
      if (!is_adjusted) return lithic_outcome(kReversed, event, part);
    } else {
      return std::nullopt;
    }
    return lithic_outcome(kAdjusted, event, Amount{ticks});
  }
};

// Each message has the whole transaction, with all of its events so far.
std::vector<ProcessorReport> lithic_outcomes(const Json& body) {
  using enum FollowUp::Kind;
  const std::string id(required_text(text_at(body, "/token"), "token"));
  const std::span<const Json> events = items_at(body, "/events");
  const auto has = [&](std::string_view type) {
    return std::ranges::any_of(events, [&](const Json& event) {
      return text_at(event, "/type") == type && text_at(event, "/result") == "APPROVED";
    });
  };
  const bool is_financial = has("FINANCIAL_AUTHORIZATION");
  const bool is_void = text_at(body, "/status") == "VOIDED" || text_at(body, "/status") == "EXPIRED";

  LithicHold hold{has("CLEARING")};
  std::vector<ProcessorReport> reports;
  for (const Json& event : events) {
    const std::string type = text_at(event, "/type");
    const bool went_through = text_at(event, "/result") == "APPROVED";
    std::optional<FollowUp> outcome;
    if (type != "CLEARING" && type != "FINANCIAL_AUTHORIZATION") {
      outcome = hold.take(event, type, went_through, is_void && &event == &events.back());
    } else if (went_through) {
      outcome = lithic_outcome(kCleared, event, lithic_amount(event));
    } else if (type != "CLEARING" || is_financial) {
      outcome = lithic_outcome(type == "CLEARING" ? kReversed : kDeclined, event);
    }
    if (outcome) reports.push_back({id, *outcome});
    if (!outcome || outcome->kind != kApproved || hold.ticks == 0) continue;
    // It may have been for less than was asked. If it follows a decline, it is an increment's.
    hold.is_adjusted = &event != &events.front();
    FollowUp granted = lithic_outcome(kAdjusted, event, Amount{hold.ticks});
    granted.id.clear();
    if (!hold.is_adjusted)
      granted.arrived_ms =
          timed_follow_up(kAdjusted, text_at(body, "/created").empty() ? event : body, "/created").arrived_ms;
    reports.push_back({id, granted});
  }
  return reports;
}

std::vector<ProcessorReport> read_lithic_event(const Json& body) {
  const std::string type = text_at(body, "/event_type");
  const std::string reason = text_at(body, "/reason");
  if (type == "card_transaction.updated") return lithic_outcomes(body);
  std::vector<ProcessorReport> reports;
  const auto label = [&](const Json& naming) {
    reports.push_back({std::string(required_text(text_at(naming, "/transaction_token"), "transaction_token")),
                       timed_follow_up(FollowUp::Kind::kFraud, body, "/created")});
  };
  if (type == "dispute.updated" && reason.starts_with("FRAUD_")) {
    label(body);
    if (text_at(body, "/resolution_reason") != "WITHDRAWN") return reports;
    // Just after the label, so that it undoes no later verdict.
    FollowUp& withdrawal = reports.emplace_back(reports.front()).follow_up;
    withdrawal.kind = FollowUp::Kind::kUnknown;
    ++withdrawal.arrived_ms;
  }
  constexpr std::array<std::string_view, 6> kFraudClaims{"CARD_NOT_PRESENT",    "CARD_LOST",   "CARD_STOLEN",
                                                         "CARD_NEVER_RECEIVED", "COUNTERFEIT", "ACCOUNT_TAKEOVER"};
  if (type.starts_with("claim.") && std::ranges::count(kFraudClaims, reason) > 0)
    std::ranges::for_each(items_at(body, "/disputed_transactions"), label);
  return reports;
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
    .event_secret_variable = "PRECEDENT_LITHIC_EVENTS_SECRET",
    .summary = "Decide a Lithic Auth Stream Access request",
    .headers = "webhook-id webhook-timestamp webhook-signature",
    .reply_schema = R"({"type": "object", "required": ["result"], "additionalProperties": false, "properties": {
      "result": {"type": "string", "enum": ["APPROVED", "SUSPECTED_FRAUD"]}, "token": {"type": "string"}}})",
    .verify = verify_lithic,
    .read = read_lithic,
    .reply = reply_to_lithic,
    .read_event = read_lithic_event,
};

}  // namespace precedent
