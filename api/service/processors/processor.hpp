#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/service/http/message.hpp"
#include "engine/charge/charge.hpp"

namespace precedent {

// A processor's webhook, whose reply is the authorisation itself.
struct WebhookOptions {
  std::vector<std::string> secret_variables;  // Names of environment variables. Two overlap while one is rotated.
  bool approve_review = true;
  bool approve_on_failure = true;
  int64_t deadline_ms = 1500;
  int64_t max_age_ms = 5 * kMinuteMs;
};

// A processor's request to authorise a charge.
struct Authorisation {
  Charge charge;  // Its id is the processor's, which an incremental request shares with the first.
  std::string card;
  std::string request;       // What tells this request from the others with that id, and is the same in a retry.
  int64_t requested_ms = 0;  // The time of an incremental request.
};

// One processor's real-time authorisation webhook.
struct Processor {
  std::string_view name;
  std::string_view secret_variable;  // By default.
  // For /openapi.json: what it does, the headers that it needs, and the JSON schema of its reply.
  std::string_view summary;
  std::string_view headers;
  std::string_view reply_schema;
  // Throws Problem unless one of the secrets signed the request within `max_age_ms` of now.
  void (*verify)(const Request& request, std::span<const std::string> secrets, int64_t now_ms, int64_t max_age_ms);
  // Absent for an event that asks for no decision. Throws InputError.
  std::optional<Authorisation> (*read)(const Request& request, const Json& body);
  Response (*reply)(const Json& body, bool approved);
};

// The secrets that a webhook's variables hold. Throws InputError if none is set.
std::vector<std::string> webhook_secrets(const WebhookOptions& options);

// Throws InputError unless they are set, and of the form that the processor gives.
void check_secrets(const Processor& processor, const WebhookOptions& options);

// What the adapters share.

// Throws Problem unless one of the offered signatures is one of the right ones, and the time, in Unix seconds, is
// fresh.
void check_signature(std::span<const std::string_view> offered, std::span<const std::string> right,
                     std::string_view signed_at, int64_t now_ms, int64_t max_age_ms);
// The value at a JSON pointer, as text. Empty if there is none.
std::string text_at(const Json& body, const char* pointer);
// The digits after a currency's decimal point in ISO 4217.
int iso_minor_digits(std::string_view currency);
// Sets a text field by name, in its standard spelling.
void set_field(Charge& charge, std::string_view name, std::string_view text);

}  // namespace precedent
