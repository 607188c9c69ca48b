#include "api/service/service_config.hpp"

#include <array>

#include "api/input/config/section.hpp"
#include "api/service/processors/processors.hpp"

namespace precedent {
namespace {

WebhookOptions read_signing(Section& section, std::string_view variable) {
  WebhookOptions webhook{.secret_variables = {std::string(variable)}};
  section.read("secret_variables", webhook.secret_variables);
  section.read_duration("max_age", webhook.max_age_ms, kSecondMs);
  if (webhook.secret_variables.empty()) section.fail("secret_variables", "must name at least one variable");
  return webhook;
}

WebhookOptions read_webhook(Section section, const Processor& processor) {
  constexpr std::array<std::string_view, 2> kReplies{"approve", "decline"};
  WebhookOptions webhook = read_signing(section, processor.secret_variable);
  bool acknowledged = false;
  section.read("i_understand_precedent_checks_no_funds", acknowledged);
  webhook.approve_challenge = section.choice("on_challenge", kReplies).value_or(1) == 0;
  webhook.approve_review = section.choice("on_review", kReplies).value_or(0) == 0;
  const std::optional<size_t> on_failure = section.choice("on_failure", kReplies);
  section.read_duration("deadline", webhook.deadline_ms, 10);
  section.finish();
  if (!acknowledged) {
    section.fail(
        "i_understand_precedent_checks_no_funds",
        "must be true. The reply to this webhook is the authorisation itself, and Precedent knows no balances");
  }
  if (!on_failure)
    section.fail("on_failure", R"(is needed: "approve" or "decline", for a charge that cannot be scored in time)");
  webhook.approve_on_failure = *on_failure == 0;
  return webhook;
}

ServerOptions read_server(Section section) {
  ServerOptions server;
  server.tls_certificate = section.path("tls_certificate");
  server.tls_key = section.path("tls_key");
  section.read("behind_tls_proxy", server.behind_tls_proxy);
  section.read("max_body_bytes", server.max_body_bytes, 256, size_t{64} << 20);
  section.read("max_batch", server.max_batch, 1, 100'000);
  section.read("max_connections", server.max_connections, 1, 1'000'000);
  section.read("max_queue", server.max_queue, 1, 10'000'000);
  section.read_duration("idle_timeout", server.idle_ms, 10);
  section.read_duration("request_timeout", server.request_ms, 10);
  section.read_duration("purge_interval", server.purge_ms, 10);
  section.read_duration("wait_for_charge", server.wait_ms, kSecondMs);
  section.finish();
  if (server.tls_certificate.empty() != server.tls_key.empty()) {
    section.fail(server.tls_key.empty() ? "tls_key" : "tls_certificate", "is needed too");
  }
  return server;
}

}  // namespace

ServiceConfig load_service_config(const std::filesystem::path& path) {
  ServiceConfig config;
  static_cast<Config&>(config) = load_config(path, [&](Section& root) {
    config.server = read_server(root.section("server"));
    config.kafka = read_kafka(root.section("kafka"));
    for (const Processor* processor : kProcessors) {
      const Section section = root.section(processor->name);
      if (section.exists()) config.webhooks.emplace(processor->name, read_webhook(section, *processor));
      Section events = root.section(std::string(processor->name) + "_events");
      if (events.exists())
        config.event_webhooks.emplace(processor->name, read_signing(events, processor->event_secret_variable));
      events.finish();
    }
  });
  return config;
}

}  // namespace precedent
