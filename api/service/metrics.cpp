#include "api/service/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "api/input/fields/clock.hpp"
#include "api/service/http/log.hpp"
#include "api/service/processors/processors.hpp"

namespace precedent {
namespace {

constexpr std::array kLatencyBounds{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                                    0.025,  0.05,    0.1,    0.25,  0.5,    1.0,   2.5};
constexpr std::array kScoreBounds{3.0, 5.0, 10.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0};

struct Minute {
  int64_t number = 0;
  uint64_t charges = 0;
  uint64_t alerts = 0;
  uint64_t shadowed = 0;
  uint64_t disagreements = 0;
  uint64_t failures = 0;
  std::array<uint64_t, kLatencyBounds.size()> latencies{};

  // The bound that this share of the requests met.
  Json latency_ms(double share) const {
    const uint64_t total = std::accumulate(latencies.begin(), latencies.end(), uint64_t{0});
    uint64_t seen = 0;
    for (size_t i = 0; total > 0 && i < latencies.size(); ++i) {
      seen += latencies[i];
      if (static_cast<double>(seen) >= share * static_cast<double>(total)) return kLatencyBounds[i] * 1000;
    }
    return nullptr;
  }
};

}  // namespace

struct Metrics::State {
  using Counters = prometheus::Family<prometheus::Counter>;

  Counters& counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name("precedent_" + name).Help(help).Register(registry);
  }
  prometheus::Family<prometheus::Gauge>& gauges(const std::string& name, const std::string& help) {
    return prometheus::BuildGauge().Name("precedent_" + name).Help(help).Register(registry);
  }
  prometheus::Family<prometheus::Histogram>& histograms(const std::string& name, const std::string& help) {
    return prometheus::BuildHistogram().Name("precedent_" + name).Help(help).Register(registry);
  }

  Minute& this_minute() {
    const int64_t number = now_ms() / kMinuteMs;
    if (minutes.empty() || minutes.back().number < number) minutes.push_back({number});
    while (minutes.front().number <= number - 60) minutes.pop_front();
    return minutes.back();
  }

  prometheus::Registry registry;
  Counters& requests = counters("requests_total", "Requests, by route and status.");
  Counters& decided = counters("decisions_total", "New charges, by decision.");
  Counters& shadow = counters("shadow_decisions_total", "Charges that the shadow model scored, by whether it agreed.");
  Counters& fallbacks = counters("webhook_fallbacks_total", "Webhooks answered with the configured decision.");
  Counters& matches = counters("rule_matches_total", "New charges that met a rule's conditions, in shadow or not.");
  Counters& rulings = counters("rule_decisions_total", "New charges that a rule decided.");
  Counters& reloads = counters("reloads_total", "Reloads, by result.");
  prometheus::Counter& refused =
      counters("topic_charges_refused_total", "Records of kafka.charges_topic that could not be scored.").Add({});
  prometheus::Gauge& awaiting_restart =
      gauges("settings_awaiting_restart", "Changed settings that the last reload could not apply.").Add({});
  prometheus::Family<prometheus::Histogram>& durations =
      histograms("request_duration_seconds", "From a request's last byte to its response.");
  prometheus::Histogram& scores =
      histograms("score", "Scores of new charges.").Add({}, std::vector(kScoreBounds.begin(), kScoreBounds.end()));

  // Looking a series up by its labels costs more than scoring a charge.
  std::map<std::pair<std::string_view, int>, std::pair<prometheus::Counter*, prometheus::Histogram*>> by_route;
  std::array<prometheus::Counter*, kDecisionNames.size()> decisions{};
  std::array<prometheus::Counter*, 2> agreements{&shadow.Add({{"agrees", "false"}}), &shadow.Add({{"agrees", "true"}})};
  std::map<std::string, std::pair<prometheus::Counter*, prometheus::Counter*>> by_rule;
  prometheus::Gauge* model = nullptr;
  std::deque<Minute> minutes;
};

Metrics::Metrics() : state_(std::make_unique<State>()) {
  for (size_t i = 0; i < kDecisionNames.size(); ++i)
    state_->decisions[i] = &state_->decided.Add({{"decision", std::string(kDecisionNames[i])}});
  // Series that exist from the start let an alert see their first increase.
  for (const Processor* processor : kProcessors) state_->fallbacks.Add({{"processor", std::string(processor->name)}});
  for (const char* result : {"accepted", "refused"}) state_->reloads.Add({{"result", result}});
  auto& calibrated =
      state_->gauges("score_calibrated_share", "The share of genuine charges that should score above a bound.");
  for (const double bound : kScoreBounds)
    calibrated.Add({{"le", fmt::format("{:g}", bound)}}).Set(std::pow(10, -bound / 10));
}

Metrics::~Metrics() = default;

void Metrics::count_request(std::string_view route, int status, double seconds) {
  auto& [count, duration] = state_->by_route[{route, status}];
  if (count == nullptr) {
    count = &state_->requests.Add({{"route", std::string(route)}, {"status", std::to_string(status)}});
    duration = &state_->durations.Add({{"route", std::string(route)}},
                                      std::vector(kLatencyBounds.begin(), kLatencyBounds.end()));
  }
  count->Increment();
  duration->Observe(seconds);
  if (route != "/v1/score" && (!route.starts_with("/v1/webhooks") || route.ends_with("/events"))) return;
  Minute& minute = state_->this_minute();
  minute.failures += static_cast<uint64_t>(status >= 500);
  ++minute.latencies[static_cast<size_t>(std::lower_bound(kLatencyBounds.begin(), kLatencyBounds.end() - 1, seconds) -
                                         kLatencyBounds.begin())];
}

void Metrics::count_answer(const Answer& answer) {
  state_->decisions.at(static_cast<size_t>(answer.decision))->Increment();
  state_->scores.Observe(answer.score);
  for (const std::string& rule : answer.matched) {
    const auto series = state_->by_rule.find(rule);
    if (series == state_->by_rule.end()) continue;
    series->second.first->Increment();
    if (rule == answer.rule) series->second.second->Increment();
  }
  Minute& minute = state_->this_minute();
  ++minute.charges;
  minute.alerts += static_cast<uint64_t>(answer.decision != Decision::kApprove);
  if (!answer.shadow) return;
  const bool agrees = answer.shadow->decision == answer.decision;
  state_->agreements.at(agrees ? 1 : 0)->Increment();
  ++minute.shadowed;
  minute.disagreements += static_cast<uint64_t>(!agrees);
}

void Metrics::count_fallback(std::string_view processor) {
  state_->fallbacks.Add({{"processor", std::string(processor)}}).Increment();
  ++state_->this_minute().failures;
}

void Metrics::count_refused_charge() { state_->refused.Increment(); }

void Metrics::count_reload(bool accepted) {
  state_->reloads.Add({{"result", accepted ? "accepted" : "refused"}}).Increment();
}

void Metrics::note_rules(const Policy& policy) {
  std::erase_if(state_->by_rule, [&](const auto& named) {
    if (std::ranges::count(policy.rules, named.first, &Rule::name) > 0) return false;
    state_->matches.Remove(named.second.first);
    state_->rulings.Remove(named.second.second);
    return true;
  });
  for (const Rule& rule : policy.rules)
    state_->by_rule[rule.name] = {&state_->matches.Add({{"rule", rule.name}}),
                                  &state_->rulings.Add({{"rule", rule.name}})};
}

void Metrics::note_settings_awaiting_restart(size_t count) { state_->awaiting_restart.Set(static_cast<double>(count)); }

std::string Metrics::exposition(const GroupCommit::Figures& store, uint64_t disk_bytes, size_t unlearned,
                                std::span<const CommandLog::Figure> log, const Rulebook& rulebook) {
  const auto gauge = [&](const std::string& name, const std::string& help, uint64_t value) {
    state_->gauges(name, help).Add({}).Set(static_cast<double>(value));
  };
  // The cache counts from zero again when the store is reopened.
  const auto counter = [&](const std::string& name, const std::string& help, uint64_t value) {
    prometheus::Counter& total = state_->counters(name, help).Add({});
    total.Increment(std::max(0.0, static_cast<double>(value) - total.Value()));
  };
  gauge("store_ready", "Whether the store can be written.", store.ready ? 1 : 0);
  gauge("store_bytes", "The size of the store's table files.", disk_bytes);
  gauge("store_damaged_places", "Damaged places that have been met since the store was opened.",
        store.health.damaged_places);
  gauge("store_write_stalled", "Whether writes are being held back for flushes and compactions.",
        store.health.is_stalled ? 1 : 0);
  counter("store_write_stalls_total", "Times that they began to be.", store.health.write_stalls);
  gauge("webhooks_unstored", "Charges that got the configured decision, and wait to be stored.", unlearned);
  counter("log_lines_dropped_total", "Lines of the log that were dropped because nothing read them.",
          dropped_log_lines());
  gauge("counters_filling", "Counters that have no values yet.", store.counters_off.size());
  for (const CommandLog::Figure& figure : log) gauge(figure.name, figure.help, figure.value);
  gauge("charges_awaited", "Ids that labels or outcomes wait for.", store.waiting);
  gauge("queue_length", "Events that wait for the engine.", store.queued);
  gauge("cache_cards", "Cards in the cache.", store.cache.cards);
  gauge("cache_bytes", "Their size.", store.cache.bytes);
  counter("store_charges_total", "Charges that the store has ever learned.", store.charges);
  counter("store_commits_total", "Commits.", store.commits);
  counter("store_failures_total", "Failures after which the store was opened again.", store.failures);
  counter("cache_hits_total", "Cards found in the cache.", store.cache.hits);
  counter("cache_misses_total", "Cards read from the disk, or new.", store.cache.misses);
  counter("graphs_rebuilt_total", "Graphs whose snapshot was damaged.", store.cache.rebuilt_graphs);
  auto& models = state_->gauges("model_info", "The models in use.");
  if (state_->model != nullptr) models.Remove(state_->model);
  state_->model = &models.Add({{"model", rulebook.model->id}, {"shadow", rulebook.shadow ? rulebook.shadow->id : ""}});
  state_->model->Set(1);
  return prometheus::TextSerializer().Serialize(state_->registry.Collect());
}

Json Metrics::recent() const {
  Json list = Json::array();
  for (const Minute& minute : state_->minutes) {
    if (minute.number <= now_ms() / kMinuteMs - 60) continue;
    list.push_back({{"time", to_iso(minute.number * kMinuteMs)},
                    {"charges", minute.charges},
                    {"alerts", minute.alerts},
                    {"failures", minute.failures},
                    {"shadowed", minute.shadowed},
                    {"disagreements", minute.disagreements},
                    {"p50_ms", minute.latency_ms(0.5)},
                    {"p99_ms", minute.latency_ms(0.99)}});
  }
  return list;
}

}  // namespace precedent
