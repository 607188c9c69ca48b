#include "api/service/routes/router.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/service/processors/processors.hpp"
#include "api/service/routes/call.hpp"
#include "engine/base/text.hpp"

namespace precedent {
namespace {

struct Route {
  std::string_view method;
  std::string pattern;
  std::optional<Role> role;  // Absent for one that is open, or that checks a signature instead.
  std::function<void(Call&)> handle;
  std::string_view parameters{};

  // Whether it reads this node's store or rules, which in a cluster may be a moment behind another node's answer. The
  // others go through the log themselves, or must work without it.
  bool must_catch_up() const {
    return role && role != Role::kScoring && !pattern.starts_with("/v1/labels") && pattern != "/v1/reload" &&
           pattern != "/v1/status" && pattern != "/metrics";
  }

  bool matches(const std::vector<std::string>& path) const {
    std::string_view rest = pattern;
    for (const std::string& segment : path) {
      if (rest.empty()) return false;
      const std::string_view wanted = rest.substr(1, rest.find('/', 1) - 1);
      if (wanted != segment && !wanted.starts_with('{')) return false;
      rest.remove_prefix(wanted.size() + 1);
    }
    return rest.empty();
  }
};

// api/service/routes/openapi.json describes each of these but the webhooks.
std::vector<Route> all_routes() {
  std::vector<Route> routes{
      Route{"POST", "/v1/score", Role::kScoring, post_score, "dry_run"},
      Route{"POST", "/v1/score/batch", Role::kScoring, post_batch, "dry_run"},
      Route{"POST", "/v1/outcomes", Role::kScoring, post_outcome},
      Route{"POST", "/v1/outcomes/batch", Role::kScoring, post_outcomes},
      Route{"POST", "/v1/labels", Role::kAnalyst, post_label},
      Route{"POST", "/v1/labels/batch", Role::kAnalyst, post_labels},
      Route{"GET", "/v1/waiting", Role::kAnalyst, get_waiting, "limit cursor"},
      Route{"GET", "/v1/lists", Role::kAnalyst, get_lists},
      Route{"GET", "/v1/lists/{name}", Role::kAnalyst, get_list, "limit cursor"},
      Route{"POST", "/v1/lists/{name}/add", Role::kAnalyst, post_list_add},
      Route{"POST", "/v1/lists/{name}/remove", Role::kAnalyst, post_list_remove},
      Route{"POST", "/v1/lists/{name}/find", Role::kAnalyst, post_list_find},
      Route{"GET", "/v1/rules", Role::kAnalyst, get_rules, "version"},
      Route{"GET", "/v1/rules/versions", Role::kAnalyst, get_rule_versions, "limit"},
      Route{"POST", "/v1/rules/replace", Role::kAdmin, post_rules},
      Route{"POST", "/v1/rules/rollback", Role::kAdmin, post_rollback},
      Route{"GET", "/v1/charges/{id}", Role::kAnalyst, get_charge},
      Route{"GET", "/v1/charges/{id}/context", Role::kAnalyst, get_context},
      Route{"GET", "/v1/charges/{id}/similar", Role::kAnalyst, get_similar, "limit"},
      Route{"POST", "/v1/cards/charges", Role::kAnalyst, post_card_charges, "limit cursor"},
      Route{"GET", "/v1/alerts", Role::kAnalyst, get_alerts,
            "order from until decision min_amount max_amount merchant limit cursor"},
      Route{"GET", "/v1/scores", Role::kAnalyst, get_scores, "days"},
      Route{"GET", "/v1/breaches", Role::kAnalyst, get_breaches},
      Route{"GET", "/v1/status", Role::kAnalyst, get_status},
      Route{"GET", "/metrics", Role::kAnalyst, get_metrics},
      Route{"POST", "/v1/cards/erase", Role::kAdmin, post_erase},
      Route{"POST", "/v1/cards/reissue", Role::kAdmin, post_reissue},
      Route{"POST", "/v1/reload", Role::kAdmin, post_reload, "all"},
      Route{"GET", "/v1/audit", Role::kAdmin, get_audit, "limit"},
      Route{"GET", "/healthz", std::nullopt, get_health},
      Route{"GET", "/readyz", std::nullopt, get_readiness},
      Route{"GET", "/openapi.json", std::nullopt, get_description},
      Route{"GET", "/console", std::nullopt, get_console},
      Route{"GET", "/console/{file}", std::nullopt, get_console},
  };
  for (const Processor* processor : kProcessors) {
    routes.push_back({"POST", "/v1/webhooks/" + std::string(processor->name), std::nullopt,
                      [processor](Call& call) { post_webhook(call, *processor); }});
    routes.push_back({"POST", routes.back().pattern + "/events", std::nullopt,
                      [processor](Call& call) { post_event(call, *processor); }});
  }
  return routes;
}

void admit(const Route& route, Call& call) {
  if (route.role) {
    const Caller* caller = call.service.keyring().identify(call.request.header("authorization"));
    if (caller == nullptr) throw Problem(401, "a valid key is needed, as Authorization: Bearer KEY");
    if (!caller->may(*route.role)) throw Problem(403, "this key may not do that");
    call.caller = caller->name;
    call.mark_authenticated();
    if (call.request.overloaded) throw Problem(503, "the service has as many connections as it allows");
  }
  // A misspelt dry_run must not be learned.
  for (const auto& [name, value] : call.target.query) {
    const std::vector<std::string_view> known = split(route.parameters, " ");
    if (!route.role || std::ranges::find(known, name) != known.end()) continue;
    throw Problem(400, "the query has an unknown parameter. This route takes: " +
                           std::string(route.parameters.empty() ? "none" : route.parameters));
  }
}

void handle_once_current(const Route& route, Call call) {
  Service& service = call.service;
  service.catch_up([&route, call = std::make_shared<Call>(std::move(call))](bool is_current) {
    try {
      if (!is_current) throw unavailable();
      route.handle(*call);
    } catch (...) {
      call->reply(Problem::from_current_exception().response());
    }
  });
}

}  // namespace

void route(Service& service, Request request, Reply reply) {
  static const std::vector<Route> kRoutes = all_routes();
  const auto started = std::chrono::steady_clock::now();
  Call call{service, std::move(request), {}, "", {}};
  const auto count_as = [&](std::string_view pattern) -> Reply {
    return [&service, pattern, started, reply = std::move(reply)](Response response) {
      service.metrics().count_request(
          pattern, response.status, std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
      reply(std::move(response));
    };
  };
  try {
    call.target = Target::parse(call.request.target);
    const auto found =
        std::ranges::find_if(kRoutes, [&](const Route& route) { return route.matches(call.target.path); });
    if (found == kRoutes.end()) throw Problem(404, "there is no such route. /openapi.json lists them");
    call.reply = count_as(found->pattern);
    if (call.request.method != found->method && (call.request.method != "HEAD" || found->method != "GET")) {
      Response refusal = Problem(405, "this route takes " + std::string(found->method)).response();
      refusal.headers.emplace_back("Allow", found->method);
      return call.reply(std::move(refusal));
    }
    admit(*found, call);
    if (found->must_catch_up()) return handle_once_current(*found, std::move(call));
    found->handle(call);
  } catch (...) {
    (call.reply ? call.reply : count_as("none"))(Problem::from_current_exception().response());
  }
}

}  // namespace precedent
