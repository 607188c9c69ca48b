#include "api/service/commands/dispatcher.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "api/input/fields/clock.hpp"
#include "engine/recall/partition.hpp"

namespace precedent {

namespace {

using Status = Event::Status;

// Two partitions send a card to each other until both have heard of its reissue.
constexpr size_t kMostHops = 8;
constexpr int64_t kHopPauseMs = 25;

// Of what partitions say of a follow-up, the first here stands. Only the one with its charge says the first three.
size_t rank_of(Status status) {
  constexpr std::array kOrder{Status::kDone,    Status::kRepeated, Status::kErased, Status::kDamaged,
                              Status::kUnknown, Status::kFull,     Status::kWaiting};
  return static_cast<size_t>(std::ranges::find(kOrder, status) - kOrder.begin());
}

// No node is ready before it, and it does not wait for those that have yet to start.
bool is_first_rulebook(const Command& command) { return command.change && command.change->source.revision == 1; }

bool is_final(const Event& follow_up) { return rank_of(follow_up.status) <= rank_of(Status::kErased); }

}  // namespace

struct Dispatcher::Job {
  void finish() {
    result.stored = true;
    if (done) std::exchange(done, {})(result);
  }
  void fail(const std::string& cause = "") {
    if (done) refuse_command(std::exchange(done, {}), cause);
  }

  Command command;
  Done done;  // Empty once it has been told.
  Work result{};
  size_t awaited = 0;  // Partitions that have yet to answer.
  size_t hops = 0;
  std::vector<size_t> targets{};  // For each charge.
  std::vector<size_t> moved{};    // The charges that are to be sent again.
  std::optional<std::string> refusal{};
};

void Dispatcher::submit(Command command, Done done) {
  if (partitions_ == 1 || command.events.empty()) return log_.append(0, std::move(command), std::move(done));
  const auto job = std::make_shared<Job>(std::move(command), std::move(done));
  const std::vector<Event>& events = job->command.events;
  const Event& first = events.front();
  if (first.is_operation()) {
    if (!log_.is_ready() && !is_first_rulebook(job->command)) return job->fail();
    const bool is_about_card = first.kind == Event::Kind::kErase || first.kind == Event::Kind::kReissue;
    return is_about_card ? send_in_two_steps(job) : send_operation(job, 0);
  }
  job->result.events.resize(events.size());
  job->result.cited.resize(events.size());
  if (!first.is_scored()) return send_follow_ups(job);
  std::vector<CardKey> cards;
  list_cards(events, cards);
  owners_(cards);
  // An id that comes twice goes to one partition, which sees the conflict.
  std::unordered_map<std::string_view, size_t> by_id;
  for (const auto& [event, card] : std::views::zip(events, cards)) {
    const size_t own = Partition::of(card, partitions_);
    job->targets.push_back(events.size() == 1 ? own : by_id.try_emplace(event.record.charge.id, own).first->second);
  }
  send_charges(job, std::views::iota(size_t{0}, events.size()) | std::ranges::to<std::vector>());
}

void Dispatcher::send_charges(const JobPointer& job, const std::vector<size_t>& places) {
  std::map<size_t, std::vector<size_t>> by_partition;
  for (const size_t place : places) by_partition[job->targets[place]].push_back(place);
  job->awaited = by_partition.size();
  for (auto& [partition, own] : by_partition) {
    Command part{.task = job->command.task, .time_ms = job->command.time_ms, .webhook = job->command.webhook};
    for (const size_t place : own) part.events.push_back(job->command.events[place]);
    log_.append(partition, std::move(part),
                [this, job, own = std::move(own)](Work& work) { take_charges(job, own, work); });
  }
}

void Dispatcher::take_charges(const JobPointer& job, const std::vector<size_t>& places, Work& work) {
  if (!work.stored) return job->fail(work.refusal);
  job->result.damaged = job->result.damaged || work.damaged;
  // A late webhook's charge is dropped if its card has been erased.
  if (work.events.empty()) job->result.events.clear();
  for (size_t i = 0; i < std::min(places.size(), work.events.size()); ++i) {
    const size_t place = places[i];
    Event& event = work.events[i];
    if (event.status == Status::kElsewhere) {
      job->targets[place] = event.partition;
      job->command.events[place].is_erased_elsewhere = event.is_erased_elsewhere;
      job->moved.push_back(place);
      continue;
    }
    job->result.events[place] = std::move(event);
    job->result.cited[place] = std::move(work.cited[i]);
  }
  if (--job->awaited > 0) return;
  if (job->moved.empty()) return job->finish();
  if (++job->hops == kMostHops) return job->fail();
  std::ranges::sort(job->moved);
  loop_.after(job->hops == 1 ? 0 : kHopPauseMs, [this, job] { send_charges(job, std::exchange(job->moved, {})); });
}

// A follow-up names no card. If its charge has yet to come it must wait in every partition, since any may get that.
void Dispatcher::send_follow_ups(const JobPointer& job) {
  for (size_t i = 0; i < job->command.events.size(); ++i)
    (job->result.events[i] = job->command.events[i]).status = Status::kElsewhere;
  job->awaited = partitions_;
  const auto take = [job](Work& work) {
    if (!job->done) return;
    std::vector<Event>& best = job->result.events;
    if (!work.stored) job->refusal = work.refusal;
    for (size_t i = 0; work.stored && i < best.size(); ++i) {
      if (rank_of(work.events[i].status) < rank_of(best[i].status)) best[i] = std::move(work.events[i]);
    }
    if (std::ranges::all_of(best, is_final)) return job->finish();
    if (--job->awaited > 0) return;
    if (job->refusal) return job->fail(*job->refusal);
    for (Event& event : best) {
      if (event.status == Status::kElsewhere) event.status = Status::kUnknown;
    }
    job->finish();
  };
  for (size_t partition = 0; partition < partitions_; ++partition) log_.append(partition, job->command, take);
}

// Links and lists must change in one order everywhere, which is the first partition's. But only a card's own has its
// charges.
void Dispatcher::send_in_two_steps(const JobPointer& job) {
  const Event& event = job->command.events.front();
  Operation step = *event.operation;
  step.is_first_step = true;
  CardKey card = event.kind == Event::Kind::kErase ? step.card.standard : step.replacement.standard;
  if (event.kind == Event::Kind::kErase) owners_({&card, 1});
  const auto then = [this, job](Work& first) {
    if (!first.stored) return job->fail(first.refusal);
    if (first.events.front().status != Status::kDone) return std::exchange(job->done, {})(first);
    job->done = [done = std::move(job->done), erased = first.events.front().erased_charges](Work& last) {
      if (last.stored) last.events.front().erased_charges += erased;
      done(last);
    };
    send_operation(job, 0);
  };
  send_operation(std::make_shared<Job>(Command{.events = {Event::of(event.kind, std::move(step))}}, then),
                 Partition::of(card, partitions_));
}

// It ends once every partition has what this one shared.
void Dispatcher::send_operation(const JobPointer& job, size_t partition) {
  log_.append(partition, job->command, [this, job, partition](Work& work) {
    if (!work.stored) return job->fail(work.refusal);
    const std::optional<Status> status = work.events.empty() ? std::nullopt : std::optional(work.events.front().status);
    if (status == Status::kElsewhere) {
      if (++job->hops == kMostHops) return job->fail();
      return loop_.after(kHopPauseMs, [this, job, next = work.events.front().partition] { send_operation(job, next); });
    }
    job->result = std::move(work);
    const Event& sent = job->command.events.front();
    const bool shares_nothing = sent.kind == Event::Kind::kReissue && sent.operation->is_first_step;
    if (status != Status::kDone || shares_nothing || is_first_rulebook(job->command)) return job->finish();
    job->awaited = partitions_ - 1;
    for (size_t other = 0; other < partitions_; ++other) {
      if (other != partition) await_spread(job, partition, other, now_ms() + 2 * timeout_ms_);
    }
  });
}

void Dispatcher::await_spread(const JobPointer& job, size_t source, size_t partition, int64_t deadline_ms) {
  loop_.after(kHopPauseMs, [=, this] {
    if (!job->done) return;
    log_.catch_up(partition, [=, this](const Work& work) {
      if (!work.stored) return job->fail();
      if (work.received.at(source) < job->result.shared)
        return now_ms() < deadline_ms ? await_spread(job, source, partition, deadline_ms) : job->fail();
      if (--job->awaited == 0) job->finish();
    });
  });
}

}  // namespace precedent
