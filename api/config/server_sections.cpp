#include <array>

#include "api/config/parts.hpp"

namespace precedent {
namespace {

std::optional<WebhookOptions> read_webhook(Section section, const std::string& variable) {
  constexpr std::array<std::string_view, 2> kReplies{"approve", "decline"};
  if (!section.exists()) return std::nullopt;
  WebhookOptions webhook{.secret_variables = {variable}};
  bool acknowledged = false;
  section.read("i_understand_precedent_checks_no_funds", acknowledged);
  section.read("secret_variables", webhook.secret_variables);
  webhook.approve_review = section.choice("on_review", kReplies).value_or(0) == 0;
  const std::optional<size_t> on_failure = section.choice("on_failure", kReplies);
  section.read_duration("deadline", webhook.deadline_ms, 10);
  section.read_duration("max_age", webhook.max_age_ms, kSecondMs);
  section.finish();
  if (!acknowledged) {
    section.fail(
        "i_understand_precedent_checks_no_funds",
        "must be true. The reply to this webhook is the authorisation itself, and Precedent knows no balances");
  }
  if (!on_failure)
    section.fail("on_failure", R"(is needed: "approve" or "decline", for a charge that cannot be scored in time)");
  if (webhook.secret_variables.empty()) section.fail("secret_variables", "must name at least one variable");
  webhook.approve_on_failure = *on_failure == 0;
  return webhook;
}

}  // namespace

ServerOptions read_server(Section& root, const std::filesystem::path& folder) {
  ServerOptions server;
  Section section = root.section("server");
  const auto read_path = [&](std::string_view key) {
    std::string path;
    section.read(key, path);
    return path.empty() ? std::filesystem::path() : folder / path;
  };
  server.tls_certificate = read_path("tls_certificate");
  server.tls_key = read_path("tls_key");
  section.read("behind_tls_proxy", server.behind_tls_proxy);
  section.read("max_body_bytes", server.max_body_bytes, 256, size_t{64} << 20);
  section.read("max_batch", server.max_batch, 1, 100'000);
  section.read("max_connections", server.max_connections, 1, 1'000'000);
  section.read("max_queue", server.max_queue, 1, 10'000'000);
  section.read_duration("idle_timeout", server.idle_ms, 10);
  section.read_duration("request_timeout", server.request_ms, 10);
  section.read_duration("purge_interval", server.purge_ms, 10);
  section.finish();
  if (server.tls_certificate.empty() != server.tls_key.empty()) {
    section.fail(server.tls_key.empty() ? "tls_key" : "tls_certificate", "is needed too");
  }
  server.stripe = read_webhook(root.section("stripe"), "PRECEDENT_STRIPE_SECRET");
  server.lithic = read_webhook(root.section("lithic"), "PRECEDENT_LITHIC_SECRET");
  return server;
}

}  // namespace precedent
