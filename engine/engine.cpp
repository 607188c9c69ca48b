#include "engine/engine.hpp"

#include <algorithm>
#include <cmath>

#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/base/errors.hpp"
#include "engine/base/hash.hpp"
#include "engine/base/invariant.hpp"
#include "engine/base/prefetch.hpp"
#include "engine/base/text.hpp"
#include "engine/charge/redaction.hpp"
#include "engine/recall/eviction.hpp"
#include "engine/shared/cohort.hpp"
#include "engine/shared/known_frauds.hpp"

namespace precedent {
namespace {

constexpr size_t kInsertsPerCharge = 8;

// A batch does not fit in the CPU's cache, and a record's long strings are on the heap, so they need their own
// prefetch.
void prefetch_text(const Record& record) {
  prefetch(record.charge.id.data(), 1);
  prefetch(record.charge.merchant.data(), 1);
  prefetch(record.answer.reasons.data(), 1);
}

void withhold_good_news(Record& record) {
  for (FollowUp& next : record.awaited) {
    using enum FollowUp::Kind;
    if (next.kind == kGenuine || next.kind == kApproved || next.kind == kCleared || next.kind == kConfirmed)
      next.arrived_ms = kNeverMs;
  }
  std::ranges::stable_sort(record.awaited, {}, &FollowUp::arrived_ms);
}

}  // namespace

struct Engine::IdSet : boost::unordered_flat_set<uint64_t> {};

Engine::Engine(Settings settings, Rulebook rulebook, Storage& storage, size_t threads)
    : settings_(std::move(settings)),
      rulebook_(std::move(rulebook)),
      storage_(storage),
      limits_(storage.progress().limits.raised_to(settings_.limits)),
      horizon_ms_(limits_.horizon_ms(storage.progress().newest_ms)),
      rates_(settings_.currencies, fixed_home() != 0 ? fixed_home() : storage.progress().currency.code),
      workers_(threads),
      keys_(settings_, storage, workers_),
      counters_(settings_, storage),
      segment_ids_(std::make_unique<IdSet>()) {
  for (size_t i = 0; i < workers_.size(); ++i) judges_.push_back(std::make_unique<Judge>(settings_));
  storage_.progress().limits = limits_;
  for (Memory* shared : {&storage_.cohort(), &storage_.known_frauds()}) {
    drop_before(*shared, horizon_ms_);
    with_current_rates(*shared);
  }
  adopt(rulebook_);
  keys_.refill_if_stale(rates_, horizon_ms_);
  counters_.adopt(rulebook_.policy.counters);
}

void Engine::adopt(Rulebook rulebook) {
  list_ = signals_of(keys_.list().columns(), rulebook.policy.counters);
  lists_.clear();
  for (const List& list : rulebook.policy.lists) lists_.emplace_back(list_id(list.name), Grouping(list.of));
  reads_confirmed_frauds_ = false;
  for (Rule& rule : rulebook.policy.rules) {
    each_condition(rule.when, [&](Condition& test) {
      if (test.kind == Condition::Kind::kSignal) test.place = list_.find(test.name).value_or(list_.size());
      reads_confirmed_frauds_ = reads_confirmed_frauds_ || test.kind == Condition::Kind::kConfirmedFrauds;
    });
  }
  for (std::shared_ptr<const Model>* model : {&rulebook.model, &rulebook.shadow}) {
    if (*model) *model = std::make_shared<Model>((*model)->made_for(list_));
  }
  rulebook_ = std::move(rulebook);
  keys_.follow(*rulebook_.model);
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
  event.waited.clear();
  if (event.is_operation()) return take_operation(event);
  finish_if_pending(event.record.charge.id);
  if (event.is_scored()) {
    take_charge(event);
  } else {
    take_follow_up(event);
  }
}

// Any card could notice an operation, so it is a segment of its own.
void Engine::take_operation(Event& event) {
  invariant(event.operation && (event.kind != Event::Kind::kReload || event.operation->rulebook),
            "an operation has what it needs");
  finish_segment();
  const Operation& operation = *event.operation;
  if (event.kind == Event::Kind::kReload) {
    storage_.audit(operation.action, operation.description, operation.author);
    adopt(*operation.rulebook);
    use_fixed_home();
    ++storage_.progress().reloads;
    counters_.adopt(rulebook_.policy.counters);
    return;
  }
  if (event.kind == Event::Kind::kShared) {
    for (const SharedChange& change : operation.shared) receive(operation.partition, change);
    return;
  }
  try {
    if (event.kind == Event::Kind::kTurnOnCounters) {
      for (const std::string& name : counters_.turn_on()) storage_.audit("counter_on", name, operation.author);
    } else if (event.kind == Event::Kind::kChangeList) {
      const std::optional<size_t> changed = storage_.change_list(list_id(operation.list), operation.changes);
      event.changed_entries = changed.value_or(0);
      if (!changed) event.status = Event::Status::kFull;
      if (changed && !operation.description.empty()) storage_.audit("list", operation.description, operation.author);
    } else if (operation.is_first_step) {
      take_first_step(event);
    } else if (event.kind == Event::Kind::kErase) {
      event.erased_charges = storage_.erase(operation.card, operation.author);
    } else if (!storage_.reissue(operation.card, operation.replacement, operation.author)) {
      event.status = Event::Status::kConflict;
    }
  } catch (const DamageError&) {
    event.status = Event::Status::kDamaged;
  }
}

void Engine::finish() {
  finish_segment();
  arrival_count_ = 0;
}

void Engine::catch_up(int64_t until_ms) {
  take_due(std::max(until_ms, storage_.progress().newest_ms), SIZE_MAX);
  finish();
  for (; storage_.may_expire(horizon_ms_); storage_.commit()) storage_.expire(horizon_ms_, kStepCharges);
}

// If a charge with this id is still waiting in the segment, finishes the segment so that the storage has its record.
// Returns true if it did.
bool Engine::finish_if_pending(const std::string& id) {
  if (!segment_ids_->contains(quick_hash(id))) return false;
  finish_segment();
  return true;
}

// Reads all that could be damaged, before anything is changed. False if the charge needs no judging.
bool Engine::look_up(Event& event) {
  Record& record = event.record;
  Charge& charge = record.charge;
  try {
    charge.card = storage_.owner(charge.card);
    if (std::optional<Record> known = event.kind == Event::Kind::kCharge ? storage_.find(charge.id) : std::nullopt) {
      if (event.any_time) charge.time = known->charge.time;
      event.status = event.is_vetted || is_same_as_stored(charge, known->charge) ? Event::Status::kRepeated
                                                                                 : Event::Status::kConflict;
      if (event.status == Event::Status::kConflict) return false;
      await(*known, record.awaited);
      record = std::move(*known);
      return false;
    }
    if (event.kind == Event::Kind::kCharge &&
        (event.had_unmasked || event.is_erased_elsewhere || storage_.was_erased(charge.id))) {
      // A webhook's retry needs the reply that is kept with its id, and any other charge needs its card's past.
      event.is_erased_elsewhere = event.is_erased_elsewhere || !storage_.progress().partition.holds(charge.card);
      if (!event.any_time && is_elsewhere(charge.card, event)) return false;
      event.status = Event::Status::kErased;
    } else if (is_elsewhere(charge.card, event) ||
               (event.kind == Event::Kind::kCharge && is_elsewhere(charge.id, false, event))) {
      return false;
    }
    storage_.memory(charge.card);
  } catch (const DamageError&) {
    event.status = Event::Status::kDamaged;
    return false;
  }
  return true;
}

void Engine::take_charge(Event& event) {
  const CardKey sent = event.record.charge.card;
  if (!look_up(event)) return;
  Record& record = event.record;
  const Charge& charge = record.charge;
  const bool learn = event.kind == Event::Kind::kCharge && event.status == Event::Status::kDone;
  Progress& progress = storage_.progress();
  const int64_t time_ms = charge.time.unix_ms;

  const uint16_t home = fixed_home() != 0 ? fixed_home() : progress.currency.code_after(charge);
  use_home(learn || fixed_home() != 0 ? home : progress.currency.code);
  // The cohort takes its members when a segment ends, which must be before any of them could have matured.
  if (settings_.cohort && time_ms - segment_earliest_ms_ >= settings_.maturity_ms) finish_segment();
  if (learn) share_home(home);
  if (learn) {
    progress.arrivals_spent -= std::min(progress.arrivals_spent, Progress::kArrivalsPerCharge);
    progress.arrivals_spent += take_due(time_ms, Progress::kMostArrivalsAtOnce - progress.arrivals_spent);
    advance_time(time_ms);
    do_periodic_maintenance();
  }

  // Rules count frauds as a charge is looked up, and an earlier charge of the segment could evict one.
  if (reads_confirmed_frauds_ && storage_.memory(charge.card).size() + job_count_ > limits_.max_charges)
    finish_segment();

  const CardKey named = event.named_card.value_or(sent);
  const std::optional<Record> authorisation = authorisation_of(charge);
  record.follow_ups.clear();
  record.superseded.clear();
  record.is_increment = authorisation.has_value();
  record.replacement = named == charge.card ? 0 : card_id(named);
  if (learn) {
    record.sequence = progress.take_sequence();
    progress.currency.was_configured = progress.currency.was_configured || !settings_.currencies.base.empty();
    progress.currency.learn(charge, home);
    segment_earliest_ms_ = std::min(segment_earliest_ms_, time_ms);
  }

  const Learners learners = !learn || time_ms < horizon_ms_ ? Learners::kNobody
                            : event.is_copy                 ? Learners::kCard
                                                            : Learners::kAll;
  std::unique_ptr<SharedCharge> shared = learn ? to_share(event) : nullptr;
  if (authorisation) {
    Event whole = as_whole(record, *authorisation);

    Job& job = start_judging(whole, Learners::kNobody, home, std::move(shared));
    look_up_for_rules(job, event, named, learners);
    job.lookups.confirmed_increment = confirmed_increment(charge, *authorisation);
    finish_increment(event, whole, learn);
  } else {
    Job& job = start_judging(event, learners, home, std::move(shared));
    job.learn = learn;
    look_up_for_rules(job, event, named, learners);
  }
  if (learn) take_waiting(event.masked_id.empty() ? charge.id : event.masked_id, false, event, record.arrived_ms);
}

Engine::Job& Engine::start_judging(Event& event, Learners learners, uint16_t home,
                                   std::unique_ptr<SharedCharge> shared) {
  Record& record = event.record;
  const Charge& charge = record.charge;
  const int64_t time_ms = charge.time.unix_ms;
  list_.reset(record.answer.signals);
  const int64_t oldest_ms = std::max(horizon_ms_, time_ms - limits_.kept_ms());
  if (const uint64_t tag = tag_of(charge.merchant_or_name())) {
    Merchant& merchant = storage_.merchant(tag);
    const int64_t delay_ms = rulebook_.model->label_delay_ms.value_or(settings_.label_delay_ms);
    merchant.describe(time_ms, delay_ms, oldest_ms, record.answer.signals);
    if (learners == Learners::kAll && charge.is_attempt()) {
      merchant.count_charge(time_ms);
      if (shared) shared->merchant = tag;
    }
  }
  Job& job = add_job(event, with_current_rates(storage_.memory(charge.card)), false);
  // A dry run cannot change the home currency. If its currency would have become the home one, it is not converted.
  if (home != rates_.home()) job.rate = 1;
  job.oldest_ms = oldest_ms;
  job.shared = std::move(shared);
  keys_.add(record, job.rate, oldest_ms, learners, job.shared.get());
  return job;
}

// `event` is the charge as it came, which for an increment is not the job's.
void Engine::look_up_for_rules(Job& job, const Event& event, const CardKey& named, Learners learners) {
  const Record& record = event.record;
  Lookups& lookups = job.lookups;
  lookups.time = record.charge.time;
  lookups.confirmed_increment.reset();
  counters_.measure(record, rates_, job.oldest_ms, learners, lookups, job.shared ? &job.shared->memories : nullptr);
  Answer& answer = job.event->record.answer;
  answer.counters.clear();
  const std::span<float> signals = std::span(answer.signals.listed).last(lookups.counters.size());
  for (size_t i = 0; i < signals.size(); ++i) {
    signals[i] = static_cast<float>(lookups.counters[i]);
    if (!std::isnan(signals[i])) answer.counters.emplace_back(list_.counters()[i].name, lookups.counters[i]);
  }
  for (size_t i = 0; i < lists_.size(); ++i) {
    const std::optional<Grouping::Group> group = lists_[i].second.of(job.event->record.charge, named);
    lookups.listed[i] = group && storage_.listed_until(lists_[i].first, *group) > lookups.time.unix_ms;
  }
  if (reads_confirmed_frauds_) lookups.confirmed_frauds = confirmed_frauds(*job.card, record.replacement);
}

// A replacement shares its card's memory, and must not be blocked for what was done with the old number.
size_t Engine::confirmed_frauds(const Memory& card, uint64_t replacement) {
  return static_cast<size_t>(std::ranges::count_if(card.entries(), [&](const Entry& entry) {
    return entry.label == Label::kFraud && entry.time_ms >= horizon_ms_ &&
           storage_.replacement_of(entry) == replacement;
  }));
}

void Engine::advance_time(int64_t time_ms) {
  Progress& progress = storage_.progress();
  progress.newest_ms = std::max(progress.newest_ms, time_ms);
  if (limits_.horizon_ms(progress.newest_ms) == horizon_ms_) return;
  finish_segment();
  horizon_ms_ = limits_.horizon_ms(progress.newest_ms);
  drop_before(storage_.cohort(), horizon_ms_);
  drop_before(storage_.known_frauds(), horizon_ms_);
}

Engine::Job& Engine::add_job(Event& event, Memory& card, bool learn) {
  if (job_count_ == jobs_.size()) jobs_.emplace_back();
  Job& job = jobs_[job_count_++];
  job.event = &event;
  job.card = &card;
  job.rate = rate_of(event.record.charge);
  job.learn = learn;

  segment_ids_->insert(quick_hash(event.record.charge.id));
  if (!event.record.awaited.empty()) segment_due_ms_ = std::min(segment_due_ms_, event.record.awaited.front().due_ms());
  return job;
}

void Engine::run_job(Job& job, Judge& judge, const Memory& cohort, const Memory& known_frauds) const {
  Record& record = job.event->record;
  Memory& card = *job.card;
  if (job.event->kind == Event::Kind::kFollowUp)
    return update_entry(card, record, job.rate, [](bool /*vouches_alike*/) {});
  drop_before(card, horizon_ms_);
  judge.encode(record.charge, job.rate, job.vector);
  job.entry = Entry::of(record.charge, job.rate);

  judge.judge(record.charge, job.entry, job.vector, {card, cohort, known_frauds, job.oldest_ms}, rulebook_, rates_,
              job.lookups, record.answer);
  if (!job.learn || job.entry.time_ms < horizon_ms_) return;
  if (job.entry.declined && job.event->decline_stands) withhold_good_news(record);
  job.entry.position = job.entry.sequence = record.sequence;
  card.add(job.entry, job.vector);
  evict_excess(card, limits_.max_charges);

  card.extend_graph(kInsertsPerCharge);
}

// Fetching a card's memory costs more than judging against it, so each card's jobs are done together.
void Engine::judge_segment(std::span<Job> jobs) {
  const Memory& cohort = storage_.cohort();
  const Memory& known_frauds = storage_.known_frauds();
  by_card_.clear();
  for (Job& job : jobs) by_card_.emplace_back(job.card, &job);
  workers_.run_by_owner(by_card_, [&](size_t worker, size_t next) {
    Job& job = *by_card_[next].second;
    if (next + 2 < by_card_.size()) prefetch(by_card_[next + 2].second->event, sizeof(Event));
    if (next + 1 < by_card_.size()) prefetch(by_card_[next + 1].second, sizeof(Job));
    prefetch_text(job.event->record);
    if ((next == 0 || by_card_[next - 1].first != job.card) && job.event->kind != Event::Kind::kFollowUp)
      job.card->prefetch_latest();
    run_job(job, *judges_[worker], cohort, known_frauds);
  });
}

void Engine::finish_segment() {
  const std::span<Job> jobs = std::span(jobs_).first(job_count_);
  job_count_ = 0;
  // Erased one by one, because clear() takes time in proportion to the set's capacity, however short the segment.
  for (const Job& job : jobs) segment_ids_->erase(quick_hash(job.event->record.charge.id));
  segment_earliest_ms_ = segment_due_ms_ = kDistantFutureMs;
  keys_.finish();
  judge_segment(jobs);
  for (Job& job : jobs) {
    if (job.shared) storage_.share(std::move(*std::exchange(job.shared, nullptr)));
    if (!job.learn) continue;
    if (job.event->kind == Event::Kind::kFollowUp) {
      storage_.update(job.event->record);
    } else {
      storage_.add(job.event->record);
      if (settings_.cohort && !job.event->is_copy && job.entry.time_ms >= horizon_ms_)
        cohort::offer(storage_, job.entry, job.vector);
    }
  }
}

void Engine::do_periodic_maintenance() {
  constexpr uint64_t kChargesPerExpiry = 32;
  const Progress& progress = storage_.progress();
  if (progress.own_charges() % kStepCharges == 0) {
    finish_segment();
    cohort::maintain(storage_);
    known_frauds::maintain(storage_);
  }
  // The storage does not yet know of a charge in the segment that came already expired.
  if (progress.own_charges() % kChargesPerExpiry == 0 &&
      (segment_earliest_ms_ < horizon_ms_ || storage_.may_expire(horizon_ms_))) {
    finish_segment();
    storage_.expire(horizon_ms_, 4 * kChargesPerExpiry);
  }
}

}  // namespace precedent
