#include <csignal>
#include <optional>

#include <nlohmann/json.hpp>
#include <sys/prctl.h>

#include "api/cli/common.hpp"
#include "api/service/charge_intake.hpp"
#include "api/service/http/log.hpp"
#include "api/service/http/server.hpp"
#include "api/service/processors/processors.hpp"
#include "api/service/routes/router.hpp"

namespace precedent {

void run_serve(const Arguments& arguments) {
  // A fault on a huge page can take milliseconds, which every waiting request would share.
  ::prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const ServiceConfig config = configure(arguments);
  config.kafka.check();
  for (const Processor* processor : kProcessors) {
    for (const auto* webhooks : {&config.webhooks, &config.event_webhooks}) {
      if (webhooks->contains(processor->name)) check_secrets(*processor, webhooks->at(processor->name));
    }
  }

  const Logging logging;
  Server server(arguments.listen, config.server);
  {
    Service service(config, {arguments.store, arguments.config, arguments.model, arguments.shadow}, server);
    std::optional<ChargeIntake> intake;
    if (!config.kafka.charges_topic.empty()) intake.emplace(service);
    log_event(Level::kInfo, "listening", {{"url", server.url()}, {"model", service.rulebook().model->id}});
    try {
      server.run([&](Request request, Reply reply) { route(service, std::move(request), std::move(reply)); },
                 [&] { service.reload("SIGHUP", false, [](const Response& /*logged*/) {}); });
    } catch (const std::exception& error) {
      log_event(Level::kError, "node_stopped", {{"cause", error.what()}});
      throw;
    }
    service.log().finish();
  }
  log_event(Level::kInfo, "stopped", Json::object());
}

}  // namespace precedent
