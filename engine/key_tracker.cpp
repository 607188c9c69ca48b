#include "engine/key_tracker.hpp"

#include <algorithm>
#include <map>

#include "engine/base/errors.hpp"
#include "engine/signals/across_cards.hpp"
#include "engine/signals/exposure.hpp"
#include "engine/signals/on_card.hpp"
#include "engine/signals/on_key.hpp"

namespace precedent {

struct KeyTracker::Job {
  Record* record = nullptr;
  double rate = 1;
  int64_t oldest_ms = 0;
  Learners learners = Learners::kNobody;
  Attempt attempt;
  SharedCharge* shared = nullptr;
};

struct KeyTracker::Worker {
  CardDescriber card;
  KeyDescriber key;
  Attempt attempt{};
};

KeyTracker::KeyTracker(const Settings& settings, Storage& storage, Workers& workers)
    : settings_(settings),
      storage_(storage),
      workers_(workers),
      list_(settings.scored_columns()),
      reader_(list_),
      counted_(list_.columns().size(), true),
      suspects_(storage.progress().breaches) {
  std::vector<std::string>& remembered = storage.progress().keys;
  for (size_t column = 0; column < list_.columns().size(); ++column) {
    const AttributeSpec& spec = list_.columns()[column];
    if (spec.kind != AttributeSpec::Kind::kKey) continue;
    keys_.push_back(column);
    if (spec.name == "merchant") merchant_ = column;
    if (std::ranges::count(remembered, spec.name) == 0) remembered.push_back(spec.name);
  }
  for (size_t i = 0; i < workers.size(); ++i)
    own_.push_back(
        std::make_unique<Worker>(Worker{CardDescriber(list_), KeyDescriber(list_, storage, settings.maturity_ms)}));
}

KeyTracker::~KeyTracker() = default;

void KeyTracker::follow(const Model& model) {
  const bool knows_none = std::ranges::none_of(model.values, [](const auto& counts) { return counts.has_value(); });
  for (size_t column = 0; column < counted_.size(); ++column) counted_[column] = knows_none || model.values[column];
}

void KeyTracker::refill_if_stale(const Rates& rates, int64_t horizon_ms) {
  Progress& progress = storage_.progress();
  if (progress.columns == list_.fingerprint() && progress.column_states.size() == list_.columns().size()) return;
  if (!progress.partition.is_whole() && progress.all_charges() > 0)
    throw InputError(
        "a partition cannot fill its keys' memories again for other columns. Join the partitions with `precedent "
        "detach`");
  // It is committed empty first, so that a refill that is cut short starts again.
  progress.columns.clear();
  progress.breaches = {};
  progress.counters.clear();
  progress.column_states.assign(list_.columns().size(), {});
  if (progress.all_charges() > 0) {
    storage_.refill_keys(std::max(horizon_ms, progress.newest_ms - KeyMemory::kKeptMs), [&](std::span<Record> records) {
      for (Record& record : records) {
        list_.reset(record.answer.signals);
        add(record, rates.of(pack_currency(record.charge.currency)), horizon_ms, Learners::kAll);
      }
      finish();
      for (const Record& record : records) {
        if (record.standing().label == Label::kFraud) relabel(record, true, horizon_ms);
      }
    });
  }
  progress.columns = list_.fingerprint();
}

void KeyTracker::count_visit(int64_t time_ms) {
  VisitsByDay& visits = storage_.progress().breaches.visits;
  ++visits.try_emplace(visits.end(), floor_div(time_ms, kDayMs))->second.all;
  while (visits.begin()->first < visits.rbegin()->first - KeyMemory::kKeptMs / kDayMs) visits.erase(visits.begin());
}

void KeyTracker::add(Record& record, std::optional<double> rate, int64_t oldest_ms, Learners learners,
                     SharedCharge* shared) {
  const Charge& charge = record.charge;
  if (!charge.is_attempt() || record.is_increment || settings_.similarity_only) return;
  if (job_count_ == jobs_.size()) jobs_.push_back(std::make_unique<Job>());
  Job& job = *jobs_[job_count_];
  job.record = &record;
  job.rate = rate.value_or(1);
  job.oldest_ms = oldest_ms;
  job.learners = learners;
  job.shared = learners == Learners::kAll ? shared : nullptr;
  by_card_.emplace_back(&storage_.key_memory(card_id(charge.card)), job_count_++);
  for (const size_t column : keys_) {
    const uint64_t id = reader_.key(column).id_in(charge);
    if (id == 0) continue;
    by_key_.emplace_back(&storage_.key_memory(id), uses_.size());
    uses_.push_back({&job, column, job.shared != nullptr ? shared->memories.rows.size() : 0});
    if (column == merchant_ && learners == Learners::kAll) count_visit(charge.time.unix_ms);
    if (job.shared == nullptr) continue;
    shared->memories.rows.push_back({.memory = id});
    shared->is_visit = shared->is_visit || column == merchant_;
  }
}

void KeyTracker::visit_card(KeyMemory& card, Job& job, Worker& worker) const {
  constexpr size_t kMostInADay = 32;  // So that a flood of attempts does not push out the card's past.
  const Charge& charge = job.record->charge;
  Signals& signals = job.record->answer.signals;
  Attempt& attempt = job.attempt;
  reader_.read(charge, job.rate, attempt);
  attempt.sequence = job.record->sequence;
  const SeenAttempts seen(card, attempt, job.oldest_ms, settings_.maturity_ms);
  worker.card.describe(seen, charge.time.has_hour, counted_, attempt, signals);
  if (const Breach* breach = merchant_ ? exposure_of(seen, Attempt::kFirstColumn + *merchant_, suspects_) : nullptr) {
    SignalList::of(signals, OfCard::kExposure) = breach->evidence;
    SignalList::of(signals, OfCard::kExposedShare) =
        static_cast<float>(breach->victims) / static_cast<float>(breach->cards);
  } else {
    SignalList::of(signals, OfCard::kExposure) = SignalList::of(signals, OfCard::kExposedShare) = 0;
  }
  signals.cells.assign(attempt.cells.begin() + Attempt::kFirstColumn, attempt.cells.end());
  signals.has_gaps = count_cells(seen.cells(Attempt::kFlags, seen.first, seen.end),
                                 [](uint32_t flags) { return (flags & Attempt::kFlood) != 0; }) > 0;
  if (job.learners == Learners::kNobody) return;
  if (seen.end - seen.since(kDayMs) < kMostInADay) return card.add(attempt, KeyMemory::kKeptOnCard);
  card.set_flag(seen.end - 1, Attempt::kFlood, true);
}

void KeyTracker::visit_key(KeyMemory& key, Use use, Worker& worker) const {
  const Job& job = *use.job;
  Attempt& attempt = worker.attempt = job.attempt;
  // A key needs no more of the other keys than whether they were new.
  for (const size_t column : keys_) {
    const uint32_t cell = std::exchange(attempt.cells[Attempt::kFirstColumn + column], 0);
    if (column != use.column && counted_[column] && (cell & kNewValue) != 0)
      attempt.cells[Attempt::kFlags] |= Attempt::kOtherKeyNew;
  }
  attempt.cells[Attempt::kMerchantHigh] = 0;
  worker.key.describe(key, job.oldest_ms, counted_, attempt, list_.of(job.record->answer.signals, use.column));
  if (job.learners == Learners::kAll) key.add(attempt, KeyMemory::kKeptOnKey);
  if (job.shared != nullptr) job.shared->memories.rows[use.shared_row].attempt = attempt;
}

void KeyTracker::finish() {
  workers_.run_by_owner(by_card_, [&](size_t worker, size_t next) {
    visit_card(*by_card_[next].first, *jobs_[by_card_[next].second], *own_[worker]);
  });
  workers_.run_by_owner(by_key_, [&](size_t worker, size_t next) {
    visit_key(*by_key_[next].first, uses_[by_key_[next].second], *own_[worker]);
  });
  for (const std::unique_ptr<Job>& job : std::span(jobs_).first(job_count_))
    describe_across_cards(list_, job->attempt.time_ms, job->learners == Learners::kAll,
                          storage_.progress().column_states, job->record->answer.signals);
  job_count_ = 0;
  by_card_.clear();
  by_key_.clear();
  uses_.clear();
}

SharedVerdict KeyTracker::relabel(const Record& record, bool is_fraud, int64_t horizon_ms) {
  SharedVerdict verdict{{record.charge.time.unix_ms, record.sequence}, is_fraud};
  KeyMemory& card = storage_.key_memory(card_id(record.charge.card));
  if (const std::optional<size_t> row = card.find(verdict.charge)) card.set_flag(*row, Attempt::kFraud, is_fraud);
  for (const size_t column : keys_) {
    if (const uint64_t id = reader_.key(column).id_in(record.charge)) verdict.keys.push_back(id);
  }
  if (merchant_) {
    // Brings the marks on the card's visits into line with its frauds.
    const size_t cell = Attempt::kFirstColumn + *merchant_;
    each_visit(card, cell, horizon_ms, [&](size_t row, uint32_t mark) {
      if (mark == card.mark(row)) return;
      verdict.marks.push_back({merchant_in(card, row, cell), card.stamp(row), card.mark(row) != 0, mark});
      card.set_mark(row, mark);
    });
  }
  take(verdict, horizon_ms);
  return verdict;
}

void KeyTracker::take(const SharedVerdict& verdict, int64_t horizon_ms) {
  for (const uint64_t id : verdict.keys) {
    KeyMemory& key = storage_.key_memory(id);
    if (const std::optional<size_t> row = key.find(verdict.charge))
      key.set_flag(*row, Attempt::kFraud, verdict.is_fraud);
  }
  if (merchant_) take_marks(verdict.marks, *merchant_, horizon_ms);
}

// Then it looks again at the merchants where a mark changed.
void KeyTracker::take_marks(std::span<const SharedVerdict::Mark> marks, size_t merchant_column, int64_t horizon_ms) {
  SuspectedBreaches& suspects = storage_.progress().breaches;
  std::map<uint64_t, std::pair<int64_t, int64_t>> changed_days;
  for (const auto& [tag, visit, was_marked, mark] : marks) {
    const int64_t day = floor_div(visit.time_ms, kDayMs);
    if (const auto visits = suspects.visits.find(day); visits != suspects.visits.end()) {
      uint64_t& count = visits->second.before_fraud;
      if (!was_marked) count = std::min(count + 1, visits->second.all);
      if (mark == 0) count -= std::min<uint64_t>(count, 1);
    }
    KeyMemory& merchant = storage_.key_memory(reader_.key(merchant_column).id_of(tag));
    if (const std::optional<size_t> own = merchant.find(visit)) merchant.set_mark(*own, mark);
    changed_days.try_emplace(tag, day, day).first->second.first = day;
  }
  const int64_t oldest_day = floor_div(storage_.progress().newest_ms - KeyMemory::kSeenMs, kDayMs);
  std::erase_if(suspects.likeliest, [&](const Breach& breach) { return breach.until_day <= oldest_day; });
  for (const auto& [tag, days] : changed_days)
    update_suspects(suspects, tag, storage_.key_memory(reader_.key(merchant_column).id_of(tag)),
                    {days.first, days.second, horizon_ms});
}

}  // namespace precedent
