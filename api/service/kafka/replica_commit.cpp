#include "api/service/kafka/replica_commit.hpp"

#include <cmath>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"
#include "api/service/forms/responses.hpp"
#include "engine/base/errors.hpp"

namespace precedent {
namespace {

constexpr std::string_view kReplaceAdvice =
    "Move its store away, and start it from a snapshot of another node, or from the log";

// A new answer's signals are most of the state that the event read, so a difference shows before it changes a decision.
void write_result(Writer& out, const Event& event) {
  const Record& record = event.record;
  const Answer& answer = record.answer;
  out.count(static_cast<uint64_t>(event.status));
  out.count(event.erased_charges + event.changed_entries);
  out.count(record.sequence);
  out.count(record.follow_ups.size());
  out.fixed(answer.decision);
  out.integer(std::llround(answer.score * kScoreSteps));
  if (!event.is_scored() || event.status != Event::Status::kDone) return;
  out.fixed(answer.signals.values);
  out.raw(answer.signals.listed.data(), answer.signals.listed.size() * sizeof(float));
  out.texts(answer.reasons);
  out.texts(answer.matched);
}

// Null for an event that changed nothing.
Json published_form(const Event& event, const Cited& cited, const ReplicaState& state) {
  const Record& record = event.record;
  const bool waits = event.status == Event::Status::kWaiting && event.changed_entries > 0;
  if (event.status != Event::Status::kDone && !waits) return nullptr;
  Json json{{"cluster", fmt::format("{:016x}", state.cluster)}, {"number", state.outbox_next}};
  if (event.kind == Event::Kind::kCharge) {
    json["type"] = "decision";
    json["time"] = to_iso(record.charge.time);
    json.update(answer_json(record, cited));
  } else if (event.kind == Event::Kind::kFollowUp) {
    json["type"] = event.follow_up.is_label() ? "label" : "outcome";
    json[waits && event.names_clearing ? "clearing_id" : "id"] = record.charge.id;
    json.update(follow_up_json(event.follow_up));
    if (waits) json["waiting"] = true;
    if (event.is_superseded()) json["superseded"] = true;
  } else {
    return nullptr;
  }
  return json;
}

void publish(const Work& work, ReplicaState& state, Database& database) {
  for (size_t i = 0; i < work.events.size(); ++i) {
    const Json json = published_form(work.events[i], work.cited[i], state);
    if (json.is_null()) continue;
    std::string bytes;
    Writer out(bytes);
    out.text(work.events[i].record.charge.id);
    out.text(to_text(json));
    state.add_to_outbox(database, bytes);
  }
}

}  // namespace

void record_in_replica(std::span<const Work> works, DiskStore& store) {
  constexpr size_t kTrimmedAtLeast = 256;
  Database& database = store.database();
  // One machine answers round damage. A replica that did would no longer be like the others.
  if (database.health().damaged_places > 0)
    throw InputError(fmt::format("this node's store is damaged. {}", kReplaceAdvice));
  std::optional<ReplicaState> state = ReplicaState::of(database);
  if (!state) return;
  const uint64_t outbox_before = state->outbox_next;
  std::string results;
  for (const Work& work : works) {
    if (!work.from_log) continue;
    const LogRecord& record = *work.from_log;
    if (record.heartbeat && !state->take(*record.heartbeat)) {
      throw InputError(
          fmt::format("this node has diverged: before record {} of the log, its results differed from the "
                      "other nodes'. {}",
                      record.offset, kReplaceAdvice));
    }
    if (state->position != record.offset + 1) save_last_serial(database, record.node, record.serial);
    state->position = record.offset + 1;
    state->last_record = record.hash;
    if (work.events.empty()) continue;
    results.clear();
    Writer out(results);
    for (const Event& event : work.events) write_result(out, event);
    state->digest = quick_hash(results, state->digest);
    if (record.answers_topic) state->publishes = !record.answers_topic->empty();
    if (record.answers_topic && state->publishes) state->answers_topic = *record.answers_topic;
    if (state->publishes) publish(work, *state, database);
  }
  state->trim_outbox(database, kTrimmedAtLeast + 2 * (state->outbox_next - outbox_before));
  state->save(database);
}

}  // namespace precedent
