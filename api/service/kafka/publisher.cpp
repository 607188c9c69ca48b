#include "api/service/kafka/publisher.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/service/http/log.hpp"
#include "api/service/kafka/topics.hpp"

namespace precedent {

Publisher::Publisher(const Node& node, GroupCommit& commits, uint64_t own_id)
    : node_(node),
      commits_(commits),
      own_id_(own_id),
      thread_(std::in_place, "publisher", [this](const std::stop_token& /*stop*/) { return try_publishing(); }) {}

int64_t Publisher::try_publishing() {
  constexpr int64_t kPauseMs = 100;
  try {
    const bool has_more = publish_some(true);
    is_failing_ = false;
    return has_more ? 0 : kPauseMs;
  } catch (const std::exception& error) {
    known_topic_.clear();
    if (!std::exchange(is_failing_, true)) log_event(Level::kWarning, "answers_waiting", {{"cause", error.what()}});
    return kPauseMs;
  }
}

void Publisher::finish() {
  constexpr int kMostSteps = 16;  // A longer backlog is left to the other nodes, or to the next start.
  thread_.reset();
  try {
    for (int steps = 0; steps < kMostSteps && publish_some(false);) ++steps;
  } catch (const std::exception& error) {
    log_event(Level::kWarning, "answers_waiting", {{"cause", error.what()}});
  }
  Work note;
  note.urgent = true;
  note.task = [published = published()](Work& /*own*/, DiskStore& store, Engine& /*engine*/) {
    std::optional<ReplicaState> state = ReplicaState::of(store.database());
    if (!state) return;
    state->note_published(published);
    state->save(store.database());
  };
  static_cast<void>(commits_.offer(note));
}

bool Publisher::publish_some(bool only_as_leader) {
  constexpr uint64_t kMostAtOnce = 4096;
  if (producer_) producer_->poll();
  std::unique_ptr<Database> view = commits_.view();
  const std::optional<ReplicaState> state = ReplicaState::of(*view);
  if (!state || (only_as_leader && state->leader != own_id_)) return false;
  const uint64_t from = std::max(published(), state->outbox_published);
  const uint64_t until = std::min(state->outbox_next, from + kMostAtOnce);
  std::vector<std::string> answers;
  for (uint64_t number = from; number < until; ++number) answers.push_back(read_outbox(*view, number).value_or(""));
  view.reset();  // It would keep a store that has failed from opening again.
  // The topic is made before it is needed, so that its readers can start.
  if (answers.empty() && (!state->publishes || !only_as_leader || known_topic_ == state->answers_topic)) return false;

  if (!producer_) producer_.emplace(node_.options);
  if (known_topic_ != state->answers_topic)
    find_or_create_topic(producer_->client(), {state->answers_topic, node_.options.retention_ms});
  known_topic_ = state->answers_topic;
  for (const std::string& answer : answers) {
    Reader in(answer);
    const std::string_view id = in.text();
    producer_->send(known_topic_, std::nullopt, id, in.text());
  }
  producer_->flush("publish to the topic " + known_topic_);
  published_ = std::max(from, until);
  return until < state->outbox_next;
}

}  // namespace precedent
