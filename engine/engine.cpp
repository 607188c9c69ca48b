#include "engine/engine.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>

#include "engine/base/hash.hpp"
#include "engine/base/prefetch.hpp"
#include "engine/base/text.hpp"
#include "engine/shared/cohort.hpp"
#include "engine/shared/known_frauds.hpp"

namespace precedent {
namespace {

constexpr size_t kInsertsPerCharge = 8;
constexpr size_t kWorthThreads = 16;
constexpr size_t kMaxArrivals = 2 * Engine::kStepCharges;

// Drops what `Past` already hides, in batches, because a graph has to be rebuilt after each.
void trim(Memory& card, const Settings& settings, int64_t newest_ms) {
  constexpr size_t kChargesPerLook = 16;
  const int64_t horizon_ms = newest_ms - settings.retention_ms;
  const size_t excess = card.size() - std::min(card.size(), settings.max_charges);
  if (excess > settings.max_charges / 4 || (card.size() % kChargesPerLook == 0 &&
                                            card[card.until(kDistantFutureMs)[card.size() / 4]].time_ms < horizon_ms)) {
    card.remove_if([&](uint32_t slot) { return slot < excess || card[slot].time_ms < horizon_ms; });
  }
}

// A batch is larger than the processor's cache, and long text lies apart from its record.
void prefetch_text(const Record& record) {
  prefetch(record.charge.id.data(), 1);
  prefetch(record.charge.merchant.data(), 1);
  prefetch(record.answer.reasons.data(), 1);
}

// `before` is told whether the charge will still vouch as it did.
void restate(Memory& memory, const Record& record, const Currencies& currencies, FunctionRef<void(bool)> before) {
  const std::optional<uint32_t> slot = memory.find(record.sequence);
  if (!slot) return;
  Entry entry = memory[*slot];
  entry.take_standing(record, currencies);
  before(entry.vouches(kDistantFutureMs) == memory[*slot].vouches(kDistantFutureMs));
  memory.replace(*slot, entry);
}

}  // namespace

struct Engine::IdSet : boost::unordered_flat_set<uint64_t> {};

Engine::Engine(Settings settings, Rulebook rulebook, Storage& storage, size_t threads)
    : settings_(std::move(settings)),
      rulebook_(std::move(rulebook)),
      storage_(storage),
      workers_(threads),
      run_ids_(std::make_unique<IdSet>()) {
  for (size_t i = 0; i < workers_.size(); ++i) judges_.push_back(std::make_unique<Judge>(settings_));
}

Engine::~Engine() = default;

void Engine::apply(std::span<Event> events) {
  cards_.clear();
  list_cards(events, cards_);
  storage_.preload(cards_, workers_);
  for (size_t i = 0; i < events.size(); ++i) {
    if (i + 2 < events.size()) prefetch(&events[i + 2], sizeof(Event));
    if (i + 1 < events.size()) prefetch_text(events[i + 1].record);
    begin(events[i]);
  }
  finish();
}

void Engine::begin(Event& event) {
  event.status = Event::Status::kDone;
  settle(event.record.charge.id);
  if (event.is_scored()) {
    take_charge(event);
  } else {
    take_follow_up(event);
  }
}

void Engine::finish() {
  finish_run();
  arrival_count_ = 0;
}

void Engine::catch_up() {
  take_due(storage_.progress().newest_ms);
  finish();
}

// Makes sure that the storage has the latest of a record, and says whether that took anything.
bool Engine::settle(const std::string& id) {
  if (!run_ids_->contains(quick_hash(id))) return false;
  finish_run();
  return true;
}

void Engine::take_charge(Event& event) {
  Record& record = event.record;
  Charge& charge = record.charge;
  charge.card = storage_.owner(charge.card);
  if (event.kind == Event::Kind::kCharge) {
    if (std::optional<Record> known = storage_.find(charge.id)) {
      if (event.any_time) charge.time = known->charge.time;
      event.status = known->charge == charge ? Event::Status::kRepeated : Event::Status::kConflict;
      if (event.status == Event::Status::kConflict) return;
      await(*known, record.awaited);
      record = std::move(*known);
      return;
    }
    if (storage_.was_erased(charge.id)) event.status = Event::Status::kErased;
  }
  const bool learn = event.kind == Event::Kind::kCharge && event.status == Event::Status::kDone;
  Progress& progress = storage_.progress();
  const int64_t time_ms = charge.time.unix_ms;
  // The cohort takes its members when a run ends, which must be before any of them could have matured.
  if (settings_.cohort && time_ms - run_earliest_ms_ >= settings_.maturity_ms) finish_run();
  if (learn) take_due(time_ms);
  if (learn) keep_house();

  record.follow_ups.clear();
  record.answer.signals = {};
  if (const uint64_t tag = tag_of(charge.merchant_or_name())) {
    Merchant& merchant = storage_.merchant(tag);
    const int64_t delay_ms = rulebook_.model->label_delay_ms.value_or(settings_.label_delay_ms);
    merchant.describe(time_ms, delay_ms, settings_.retention_ms, record.answer.signals);
    if (learn && !charge.is_refund()) merchant.count_charge(time_ms);
  }
  if (learn) {
    record.sequence = progress.next_sequence++;
    progress.newest_ms = std::max(progress.newest_ms, time_ms);
    run_earliest_ms_ = std::min(run_earliest_ms_, time_ms);
  }
  add_job(event, learn);
}

void Engine::take_follow_up(Event& event) {
  std::optional<Record> known = storage_.find(event.record.charge.id);
  if (!known) {
    event.status = storage_.was_erased(event.record.charge.id) ? Event::Status::kErased : Event::Status::kUnknown;
    return;
  }
  if (event.kind == Event::Kind::kAwait) await(*known, event.record.awaited);
  Record& record = event.record = std::move(*known);
  if (event.kind == Event::Kind::kAwait) return;
  const Label was = record.standing().label;
  if (record.is_full()) {
    event.status = Event::Status::kFull;
  } else if (record.follow(event.follow_up)) {
    restate_everywhere(event, was);
  } else {
    event.status = Event::Status::kRepeated;
  }
}

void Engine::await(Record& known, std::span<const FollowUp> follow_ups) {
  bool changed = false;
  for (const FollowUp& follow_up : follow_ups) changed = known.await(follow_up) || changed;
  if (changed) storage_.update(known);
}

void Engine::take_due(int64_t time_ms) {
  while (true) {
    if (run_due_ms_ < time_ms) finish_run();
    if (arrival_count_ == kMaxArrivals) {
      finish();
      storage_.commit();
    }
    if (arrival_count_ == arrivals_.size()) arrivals_.emplace_back().kind = Event::Kind::kFollowUp;
    Event& event = arrivals_[arrival_count_];
    Record& record = event.record;
    if (!storage_.take_due(time_ms, record)) return;
    if (settle(record.charge.id)) record = storage_.find(record.charge.id).value_or(Record());
    if (record.awaited.empty() || record.awaited.front().arrived_ms >= time_ms) continue;
    ++arrival_count_;
    const Label was = record.standing().label;
    record.take_awaited();
    restate_everywhere(event, was);
  }
}

void Engine::restate_everywhere(Event& event, Label was) {
  const Record& record = event.record;
  // Other cards must be judged without a change that came after them, so one that they could notice ends the run.
  restate(storage_.cohort(), record, settings_.currencies, [&](bool vouches_alike) {
    if (!vouches_alike) finish_run();
  });
  if ((was == Label::kFraud) != (record.standing().label == Label::kFraud)) share_verdict(record);
  add_job(event, true);
}

void Engine::share_verdict(const Record& record) {
  Entry entry = Entry::of(record.charge, settings_.currencies);
  entry.sequence = record.sequence;
  entry.take_standing(record, settings_.currencies);
  const Memory& card = storage_.memory(record.charge.card);
  // The run could be about to trim the charge from its card.
  if (card.size() + job_count_ > settings_.max_charges ||
      entry.time_ms < storage_.progress().newest_ms - settings_.retention_ms)
    finish_run();
  const std::optional<uint32_t> slot = card.find(record.sequence);
  if (const uint64_t tag = tag_of(record.charge.merchant_or_name()); tag != 0 && !entry.refund) {
    constexpr float kQuietBelow = 3;
    const bool quiet = slot && card[*slot].evidence < kQuietBelow;
    storage_.merchant(tag).count_fraud(entry.time_ms, quiet, entry.label == Label::kFraud ? 1 : -1);
  }
  // Only the remembered vector has what an outside embedder gave.
  std::vector<int16_t> vector;
  if (slot) vector.assign(card.index().at(*slot).begin(), card.index().at(*slot).end());
  if (!slot) judges_.front()->encode(record.charge, vector);
  known_frauds::update(storage_, entry, vector, [&] { finish_run(); });
}

Engine::Job& Engine::add_job(Event& event, bool learn) {
  if (job_count_ == jobs_.size()) jobs_.emplace_back();
  Job& job = jobs_[job_count_++];
  job.event = &event;
  job.card = &storage_.memory(event.record.charge.card);
  job.learn = learn;
  job.frauds_known = storage_.known_frauds().size();
  run_ids_->insert(quick_hash(event.record.charge.id));
  if (!event.record.awaited.empty()) run_due_ms_ = std::min(run_due_ms_, event.record.awaited.front().arrived_ms);
  return job;
}

void Engine::run_job(Job& job, Judge& judge, const Memory& cohort, const Memory& known_frauds) const {
  Record& record = job.event->record;
  Memory& card = *job.card;
  if (job.event->kind == Event::Kind::kFollowUp)
    return restate(card, record, settings_.currencies, [](bool /*vouches_alike*/) {});
  judge.encode(record.charge, job.vector);
  job.entry =
      judge.judge(record.charge, job.vector, {card, cohort, known_frauds, job.frauds_known}, rulebook_, record.answer);
  if (!job.learn) return;
  job.entry.position = job.entry.sequence = record.sequence;
  card.add(job.entry, job.vector);
  trim(card, settings_, job.entry.time_ms);
  card.tend(kInsertsPerCharge);
}

// Fetching a card's memory costs more than judging against it, so each card's jobs are done together.
void Engine::judge_run(std::span<Job> jobs) {
  const Memory& cohort = storage_.cohort();
  const Memory& known_frauds = storage_.known_frauds();
  by_card_.clear();
  for (Job& job : jobs) by_card_.emplace_back(job.card, &job);
  std::ranges::sort(by_card_);
  std::atomic<size_t> claimed = 0;
  const auto work = [&](size_t worker) {
    constexpr size_t kClaim = 8;
    const auto starts_card = [&](size_t i) {
      return i == 0 || i == by_card_.size() || by_card_[i].first != by_card_[i - 1].first;
    };
    // A worker takes the cards whose first jobs lie in the stretch that it claims.
    for (size_t next = claimed.fetch_add(kClaim); next < by_card_.size(); next = claimed.fetch_add(kClaim)) {
      const size_t end = std::min(next + kClaim, by_card_.size());
      while (next < end && !starts_card(next)) ++next;
      if (next == end) continue;
      for (; next < end || !starts_card(next); ++next) {
        Job& job = *by_card_[next].second;
        if (next + 2 < by_card_.size()) prefetch(by_card_[next + 2].second->event, sizeof(Event));
        if (next + 1 < by_card_.size()) prefetch(by_card_[next + 1].second, sizeof(Job));
        prefetch_text(job.event->record);
        if (starts_card(next) && job.event->kind != Event::Kind::kFollowUp) job.card->prefetch_latest();
        run_job(job, *judges_[worker], cohort, known_frauds);
      }
    }
  };
  workers_.size() == 1 || jobs.size() < kWorthThreads ? work(0) : workers_.run(work);
}

void Engine::finish_run() {
  const std::span<Job> jobs = std::span(jobs_).first(job_count_);
  job_count_ = 0;
  // Clearing would cost as much after a run of one as after the longest.
  for (const Job& job : jobs) run_ids_->erase(quick_hash(job.event->record.charge.id));
  run_earliest_ms_ = run_due_ms_ = kDistantFutureMs;
  judge_run(jobs);
  for (const Job& job : jobs) {
    if (!job.learn) continue;
    if (job.event->kind == Event::Kind::kFollowUp) {
      storage_.update(job.event->record);
    } else {
      storage_.add(job.event->record);
      if (settings_.cohort) cohort::offer(storage_, job.entry, job.vector);
    }
  }
}

void Engine::keep_house() {
  constexpr uint64_t kChargesPerExpiry = 32;
  // The horizon moves a week at a time, so that a card's graph is rebuilt for expiry at most that often.
  constexpr int64_t kExpiryStepMs = 7 * kDayMs;
  const Progress& progress = storage_.progress();
  if (progress.next_sequence % kStepCharges == 0) {
    finish_run();
    cohort::tend(storage_);
    known_frauds::tend(storage_);
  }
  const int64_t horizon_ms = floor_div(progress.newest_ms - settings_.retention_ms, kExpiryStepMs) * kExpiryStepMs;
  if (progress.next_sequence % kChargesPerExpiry == 0 && storage_.may_expire(horizon_ms)) {
    finish_run();
    storage_.expire(horizon_ms, 4 * kChargesPerExpiry);
  }
}

}  // namespace precedent
