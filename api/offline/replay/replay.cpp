#include "api/offline/replay/replay.hpp"

#include <optional>

#include "api/input/config/model_file.hpp"
#include "api/input/fields/names.hpp"
#include "api/input/fields/number.hpp"
#include "api/offline/replay/destination.hpp"
#include "api/offline/replay/list_feed.hpp"
#include "api/offline/replay/partitioned_engine.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/redaction.hpp"

namespace precedent {

namespace {

void append_row(std::string& out, const Record& record, const std::vector<std::string>& kept, std::string& spare) {
  const Answer& answer = record.answer;
  append_csv_text(out, record.charge.id);
  append_ten_thousandths(out += ',', ten_thousandths(answer.score));
  out.append(",").append(name_of(answer.decision)).append(",");
  if (answer.baseline != Baseline::kNone) append_ten_thousandths(out, ten_thousandths(answer.similarity));
  out.append(",").append(name_of(answer.baseline)).append(",");
  spare.clear();
  for (const std::string& reason : answer.reasons) spare.append(spare.empty() ? "" : "; ").append(reason);
  append_csv_text(out, spare);
  for (const std::string& cell : kept) append_csv_text(out += ',', cell);
  out += '\n';
}

void turn_on_counters(Engine& engine, Storage& storage) {
  while (!engine.fill_counters(Engine::kStepCharges)) storage.commit();
  Event event = Event::of(Event::Kind::kTurnOnCounters, {{"command line", now_ms()}});
  engine.apply(event);
}

std::string header_row(const std::vector<std::string>& kept) {
  std::string header = "id,score,decision,similarity,baseline,reasons";
  const std::string taken = "," + header + ",";
  for (const std::string& column : kept) {
    append_csv_text(header += ',',
                    taken.find("," + name_key(column) + ",") == std::string::npos ? column : "input_" + column);
  }
  return header + "\n";
}

}  // namespace

ReplayResult replay(const ReplayPlan& plan, const Config& config, const std::shared_ptr<const Model>& model,
                    BadRows& bad) {
  check_counters(*model, config.policy);
  Wanted wanted = Wanted::by(config);
  wanted.kept = plan.kept;
  wanted.as_served = true;
  FileSet files(plan.files, config.input, wanted);
  Destination destination(plan.store, config, plan.hashing_key);
  ListFeed lists(plan.lists, config, destination.hashing_key());
  if (destination.has_old_cards()) files.keep_written_text();
  const int64_t label_delay_ms =
      config.input.label_delay_ms.value_or(model->label_delay_ms.value_or(config.settings.label_delay_ms));
  EmbeddingStage embedding(config.settings.encoder, config.embedder);
  const Timeline timeline(files, destination.plan(label_delay_ms, embedding, plan.threads), bad);

  ReplayResult result{ReplaySummary(plan.top), 0, files.has_export()};
  const std::shared_ptr<Storage> storage = destination.open(timeline.size(), files.has_export());
  if (plan.prepare) plan.prepare(*storage);
  Hmac keyed(destination.hashing_key());
  Rulebook rulebook{model, nullptr, config.policy};
  rulebook.policy.match_hashes(config.store.hashed, keyed);
  Engine engine(config.settings, rulebook, *storage, plan.threads);
  turn_on_counters(engine, *storage);
  std::optional<PartitionedEngine> partitions;
  if (plan.partitions > 1) partitions.emplace(config, rulebook, plan.partitions);
  if (!plan.store.empty()) {
    const Progress& progress = storage->progress();
    const int64_t horizon_ms = progress.limits.horizon_ms(std::max(progress.newest_ms, timeline.times().latest_ms()));
    result.summary.note_expired(timeline.times().before(horizon_ms), horizon_ms);
  }
  if (plan.write) plan.write(header_row(plan.kept));
  std::string rows;
  std::string spare;
  size_t done = 0;
  const auto score = [&](Timeline::Batch& batch) {
    for (Event& event : batch.events)
      event.masked_id =
          storage->progress().waiting > 0 && event.is_scored() ? masked_id(event.record.charge.id, keyed) : "";
    partitions ? partitions->apply(batch.events) : lists.apply(engine, batch.events);
    storage->commit();
    for (const Event& event : plan.visit ? batch.events : std::span<Event>()) plan.visit(event, engine.rates());
  };
  timeline.run_pipelined(kDistantFutureMs, score, [&](const Timeline::Batch& batch) {
    rows.clear();
    for (size_t i = 0; i < batch.events.size(); ++i) {
      const Event& event = batch.events[i];
      result.damaged_rows += static_cast<size_t>(event.status == Event::Status::kDamaged);
      if (event.kind != Event::Kind::kCharge || event.status == Event::Status::kDamaged) continue;
      if (plan.write) append_row(rows, event.record, batch.kept[i], spare);
      result.summary.add(event);
    }
    if (plan.write) plan.write(rows);
    plan.on_progress(done += batch.events.size(), timeline.size());
  });
  lists.finish(engine);
  // An export ends with what the service got after its last charge.
  engine.catch_up(storage->progress().newest_ms + (files.has_export() ? 1 : 0));
  storage->commit();
  destination.finish(timeline.size());
  return result;
}

}  // namespace precedent
