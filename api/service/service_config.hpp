#pragma once

#include <map>

#include "api/input/config/config.hpp"
#include "api/service/http/server_options.hpp"
#include "api/service/kafka/options.hpp"
#include "api/service/processors/processor.hpp"

namespace precedent {

// A configuration with the service's own sections: [server], [kafka], and two for each processor.
struct ServiceConfig : Config {
  ServerOptions server;
  KafkaOptions kafka;
  std::map<std::string_view, WebhookOptions> webhooks;  // By processor, for those that are on.
  std::map<std::string_view, WebhookOptions> event_webhooks;
};

// As `load_config`.
ServiceConfig load_service_config(const std::filesystem::path& path);

}  // namespace precedent
