#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>
#include "api/http/log.hpp"
#include "api/resources.hpp"
#include "api/routes/call.hpp"
#include "api/routes/requests.hpp"
#include "store/care/erasure.hpp"
#include "store/disk/audit.hpp"

namespace precedent {

void post_erase(Call& call) {
  const Json body = call.body();
  auto erased = std::make_shared<size_t>();
  Work work;
  const CardKeys card = call.service.keys_of(Fields(body, {"card"}).identifier("card"), "card");
  work.task = [erased, card, by = call.caller](Work& /*own*/, DiskStore& store, Engine& /*engine*/) {
    *erased = erase_card(store, card.standard, card.possible, now_ms(), by);
  };

  call.submit(std::move(work), [erased, by = call.caller, &service = call.service](const Work& /*done*/) {
    service.authorisations().fallbacks().drop_erased();
    log_event(Level::kInfo, "erased", {{"by", by}, {"charges", *erased}});
    return json_response({{"erased_charges", *erased}});
  });
}

void post_reissue(Call& call) {
  const Json body = call.body();
  const Fields fields(body, {"card", "new_card"});
  auto carried = std::make_shared<bool>();
  Work work;
  work.task = [carried, card = call.service.keys_of(fields.identifier("card"), "card"),
               replacement = call.service.keys_of(fields.identifier("new_card"), "new_card"),
               by = call.caller](Work& /*own*/, DiskStore& store, Engine& /*engine*/) {
    const CardKey old = card.merged_in(store);
    *carried = store.reissue(old, replacement.merged_in(store));
    if (*carried) append_audit(store.database(), {now_ms(), by, "reissue", ""});
  };
  call.submit(std::move(work), [carried](const Work& /*done*/) {
    if (!*carried) return Problem(409, "new_card: has a past of its own, which would be lost", "new_card").response();
    return json_response({{"reissued", true}});
  });
}

void post_reload(Call& call) { call.service.reload(call.caller, call.reply); }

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
  const StoreWriter::Figures store = call.service.writer().figures();
  const Budgets& budgets = call.service.config().budgets;
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  const bool declines = thresholds.from_labels || rulebook.policy.allow_unproven_declines;
  call.reply(json_response(
      {{"caller", call.caller},
       {"ready", store.ready},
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
  const StoreWriter::Figures store = call.service.writer().figures();
  const uint64_t disk_bytes = store.ready ? call.service.writer().view()->disk_bytes() : 0;
  call.reply({200,
              call.service.metrics().exposition(store, disk_bytes, call.service.authorisations().fallbacks().size(),
                                                call.service.rulebook()),
              "text/plain; version=0.0.4; charset=utf-8"});
}

void get_health(Call& call) { call.reply(json_response({{"status", "ok"}})); }

void get_readiness(Call& call) {
  if (!call.service.writer().figures().ready) throw Problem(503, "the store cannot be written");
  get_health(call);
}

void get_description(Call& call) { call.reply({200, std::string(resource("api/routes/openapi.json").value_or(""))}); }

void get_console(Call& call) {
  const bool is_page = call.target.path.size() == 1 || call.target.path[1].empty();
  const std::string name = is_page ? "index.html" : call.target.path[1];
  std::optional<std::string_view> content = resource("api/console/" + name);
  if (name == "chart.min.js") content = resource(name);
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
