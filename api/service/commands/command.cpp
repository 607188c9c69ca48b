#include "api/service/commands/command.hpp"

#include <utility>

#include "api/service/commands/webhook_work.hpp"

namespace precedent {
namespace {

// It is short, because charges wait behind it.
void fill_some(Engine& engine, int64_t time_ms) {
  constexpr size_t kAtOnce = 48;
  if (!engine.fill_counters(kAtOnce)) return;
  Event event = Event::of(Event::Kind::kTurnOnCounters, {{"service", time_ms}});
  engine.apply(event);
}

void add_rulebook_task(Work& work, const std::shared_ptr<const RulebookChange>& change, int64_t time_ms) {
  const uint64_t revision = change->source.revision;
  if (revision > 0) {
    work.is_cancelled = [revision](DiskStore& store) {
      return RulebookSource::of(store.database()).value_or(RulebookSource()).revision + 1 != revision;
    };
  }
  work.task = [=](Work& own, DiskStore& store, Engine& engine) {
    if (own.events.empty()) return;
    if (revision > 0) change->source.save(store.database());
    if (change->rules.number > 0) add_rule_version(store.database(), change->rules);
    fill_some(engine, time_ms);
  };
}

}  // namespace

Work work_for(Command command, const Effects& effects, Done done) {
  Work work{std::move(command.events), std::move(command.old_names)};
  work.urgent = command.is_urgent();
  const int64_t time_ms = command.time_ms;
  switch (command.task) {
    case Command::Task::kNone:
      break;
    case Command::Task::kLateWebhook:
      work.is_cancelled = [request = command.webhook](DiskStore& store) { return store.drop_if_erased(*request); };
      [[fallthrough]];
    case Command::Task::kWebhook:
      work.task = [request = command.webhook, time_ms](Work& own, DiskStore& store, Engine& engine) {
        if (own.events.empty()) return;
        if (std::optional<Event> outcome = finish_webhook(*request, time_ms, own.events.front(), store, engine))
          own.events.push_back(std::move(*outcome));
      };
      break;
    case Command::Task::kRulebook:
      add_rulebook_task(work, command.change, time_ms);
      break;
    case Command::Task::kFillCounters:
      work.task = [time_ms](Work& /*own*/, DiskStore& /*store*/, Engine& engine) { fill_some(engine, time_ms); };
      break;
    case Command::Task::kDropLapsed:
      work.task = [time_ms](Work& /*own*/, DiskStore& store, Engine& /*engine*/) {
        store.waiting().sweep(Command::kLapsedAtOnce, time_ms);
      };
  }
  work.done = std::move(done);
  if (work.events.empty() || !work.events.front().is_operation()) return work;
  work.done = [&effects, change = command.change, inner = std::move(work.done)](Work& finished) {
    if (finished.stored && !finished.events.empty()) {
      const Event& event = finished.events.front();
      if (event.kind == Event::Kind::kReload) effects.on_rulebook(*event.operation->rulebook, *change);
      if (event.kind == Event::Kind::kErase) effects.on_erasure();
    }
    if (inner) inner(finished);
  };
  return work;
}

}  // namespace precedent
