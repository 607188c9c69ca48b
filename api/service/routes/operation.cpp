#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "api/service/forms/requests.hpp"
#include "api/service/http/log.hpp"
#include "api/service/resources.hpp"
#include "api/service/routes/call.hpp"
#include "store/disk/audit.hpp"

namespace precedent {

void post_erase(Call& call) {
  const Json body = call.body();
  const CardKeys card = call.service.keys_of(Fields(body, {"card"}).identifier("card"), "card");
  call.submit({{Event::of(Event::Kind::kErase, {{call.caller, now_ms()}, card})}},
              [by = call.caller](const Work& done) {
                const Event& erasure = done.events.front();
                if (erasure.status == Event::Status::kDamaged) return Problem::damaged().response();

                log_event(Level::kInfo, "erased", {{"by", by}, {"charges", erasure.erased_charges}});
                return json_response({{"erased_charges", erasure.erased_charges}});
              });
}

void post_reissue(Call& call) {
  const Json body = call.body();
  const Fields fields(body, {"card", "new_card"});
  const Operation reissue{{call.caller, now_ms()},
                          call.service.keys_of(fields.identifier("card"), "card"),
                          call.service.keys_of(fields.identifier("new_card"), "new_card")};
  call.submit({{Event::of(Event::Kind::kReissue, reissue)}}, [](const Work& done) {
    const Event::Status status = done.events.front().status;
    if (status == Event::Status::kDamaged) return Problem::damaged().response();
    if (status == Event::Status::kConflict)
      return Problem(409, "new_card: has a past of its own, which would be lost", "new_card").response();
    return json_response({{"reissued", true}});
  });
}

void post_reload(Call& call) { call.service.reload(call.caller, call.flag("all"), call.reply); }

void get_audit(Call& call) {
  const auto read = [limit = call.count("limit", 100, 10'000)](Database& database) {
    Json entries = Json::array();
    for (const AuditEntry& entry : read_audit(database, limit)) {
      entries.push_back(
          {{"time", to_iso(entry.time_ms)}, {"by", entry.by}, {"action", entry.action}, {"detail", entry.detail}});
    }
    return json_response({{"entries", entries}});
  };
  call.service.read(read, call.reply);
}

void get_status(Call& call) {
  const Rulebook& rulebook = call.service.rulebook();
  const Thresholds& thresholds = rulebook.model->thresholds;
  const GroupCommit::Figures store = call.service.stores().figures();
  const Budgets& budgets = call.service.config().budgets;
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  const bool declines = thresholds.from_labels || rulebook.policy.allow_unproven_declines;
  call.reply(json_response(
      {{"caller", call.caller},
       {"ready", call.service.is_ready()},
       {"damaged", store.health.damaged_places > 0},
       {"charges", store.charges},
       {"queued", store.queued},
       {"model", rulebook.model->id},
       {"shadow", rulebook.shadow ? Json(rulebook.shadow->id) : Json()},
       {"thresholds",
        {{"review", or_null(thresholds.review)}, {"decline", declines ? or_null(thresholds.decline) : Json()}}},
       {"budgets", {{"review", budgets.review}, {"decline", budgets.decline}}},
       {"minutes", call.service.metrics().recent()}}));
}

void get_metrics(Call& call) {
  const GroupCommit::Figures store = call.service.stores().figures();
  const uint64_t disk_bytes = call.service.stores().disk_bytes();
  call.reply({200,
              call.service.metrics().exposition(store, disk_bytes, call.service.authorisations().fallbacks().size(),
                                                call.service.log().figures(), call.service.rulebook()),
              "text/plain; version=0.0.4; charset=utf-8"});
}

void get_health(Call& call) { call.reply(json_response({{"status", "ok"}})); }

void get_readiness(Call& call) {
  if (!call.service.stores().figures().ready) throw Problem(503, "the store cannot be written");
  if (!call.service.is_ready()) throw Problem(503, "this node is catching up with its log, or cannot reach it");
  get_health(call);
}

void get_console(Call& call) {
  const bool is_page = call.target.path.size() == 1 || call.target.path[1].empty();
  const std::string name = is_page ? "index.html" : call.target.path[1];
  std::optional<std::string_view> content = service_resource("api/service/console/" + name);
  if (name == "chart.min.js") content = service_resource(name);
  if (!content) throw Problem(404, "the console has no such file");
  const std::map<std::string, std::string> types{
      {".html", "text/html"}, {".css", "text/css"}, {".js", "text/javascript"}, {".svg", "image/svg+xml"}};
  call.reply({200,
              std::string(*content),
              types.at(std::filesystem::path(name).extension()) + "; charset=utf-8",
              {{"Content-Security-Policy",
                "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri "
                "'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
               {"Referrer-Policy", "no-referrer"}}});
}

}  // namespace precedent
