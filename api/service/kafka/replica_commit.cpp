#include "api/service/kafka/replica_commit.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input/fields/clock.hpp"
#include "api/service/forms/responses.hpp"
#include "engine/base/errors.hpp"
#include "store/disk/shared_outbox.hpp"

namespace precedent {
namespace {

constexpr std::string_view kReplaceAdvice =
    "Move its store away, and start it from a snapshot of another node, or from the log";

// A new answer's signals are most of the state that the event read, so a difference shows before it changes a decision.
void write_for_digest(Writer& out, const Event& event) {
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
Json published_form(const Event& event, const Cited& cited, const ReplicaState& state, size_t partition) {
  const Record& record = event.record;
  if (event.status != Event::Status::kDone) return nullptr;
  Json json{
      {"cluster", fmt::format("{:016x}", state.cluster)}, {"partition", partition}, {"number", state.outbox_next}};
  if (event.kind == Event::Kind::kCharge) {
    json["type"] = "decision";
    json["time"] = to_iso(record.charge.time);
    json.update(answer_json(record, cited));
  } else if (event.kind == Event::Kind::kFollowUp) {
    json["type"] = event.follow_up.is_label() ? "label" : "outcome";
    json["id"] = record.charge.id;
    json.update(follow_up_json(event.follow_up));

    if (event.is_superseded()) json["superseded"] = true;
  } else {
    return nullptr;
  }
  return json;
}

// A follow-up that waited comes after its charge.
void publish(const Event& event, const Cited& cited, ReplicaState& state, DiskStore& store) {
  if (const Json json = published_form(event, cited, state, store.progress().partition.index); !json.is_null()) {
    std::string bytes;
    Writer out(bytes);
    out.text(event.record.charge.id);
    out.text(to_text(json));
    state.add_to_outbox(store.database(), bytes);
  }
  for (const Event& waited : event.waited) publish(waited, {}, state, store);
}

void take_position(const Work& work, const LogRecord& record, ReplicaState& state, Database& database) {
  if (record.heartbeat) {
    if (work.shared > 0) state.digest = quick_hash(std::to_string(work.shared_digest), state.digest);
    if (!state.take(*record.heartbeat)) {
      throw InputError(
          fmt::format("this node has diverged: before record {} of the log, its results differed from the "
                      "other nodes'. {}",
                      record.offset, kReplaceAdvice));
    }
  }
  if (state.position != record.offset + 1) save_last_serial(database, record.node, record.serial);
  state.position = record.offset + 1;
  state.last_record = record.hash;
  if (!record.received) return;
  const auto [source, count] = *record.received;
  state.received.resize(std::max(state.received.size(), source + 1));
  state.received[source] = count;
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
  const uint64_t forwarded_before = state->forwarded;
  std::string results;
  for (const Work& work : works) {
    if (!work.from_log) continue;
    const LogRecord& record = *work.from_log;
    take_position(work, record, *state, database);
    if (work.events.empty()) continue;
    results.clear();
    Writer out(results);
    for (const Event& event : work.events) write_for_digest(out, event);
    state->digest = quick_hash(results, state->digest);
    if (record.answers_topic) state->publishes = !record.answers_topic->empty();
    if (record.answers_topic && state->publishes) state->answers_topic = *record.answers_topic;
    for (size_t i = 0; state->publishes && i < work.events.size(); ++i)
      publish(work.events[i], work.cited[i], *state, store);
  }
  state->trim_outbox(database, kTrimmedAtLeast + 2 * (state->outbox_next - outbox_before));
  if (state->forwarded != forwarded_before)
    state->shared_first = trim_shared_chunks(database, state->shared_first, state->forwarded);
  state->save(database);
}

}  // namespace precedent
