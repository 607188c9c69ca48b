#include "store/group_commit.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/base/errors.hpp"
#include "engine/base/invariant.hpp"

namespace precedent {

void GroupCommit::Figures::add(const Figures& other) {
  cache.cards += other.cache.cards;
  cache.bytes += other.cache.bytes;
  cache.hits += other.cache.hits;
  cache.misses += other.cache.misses;
  cache.rebuilt_graphs += other.cache.rebuilt_graphs;
  health.damaged_places += other.health.damaged_places;
  health.write_stalls += other.health.write_stalls;
  health.is_stalled = health.is_stalled || other.health.is_stalled;
  queued += other.queued;
  commits += other.commits;
  failures += other.failures;
  // Each hears of the others' charges, and has the same follow-ups waiting.
  charges = std::max(charges, other.charges);
  waiting = std::max(waiting, other.waiting);
  if (counters_off.empty()) counters_off = other.counters_off;
  ready = ready && other.ready;
}

GroupCommit::GroupCommit(StoreFolder& folder, Setup setup) : folder_(folder), setup_(std::move(setup)) {
  open();
  thread_ = std::thread([this] { run(); });
}

GroupCommit::~GroupCommit() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

bool GroupCommit::offer(Work& work) {
  const std::lock_guard lock(mutex_);
  work.weight = std::max<size_t>(work.events.size(), 1);
  // An empty queue takes any work, so that the largest batch is never refused for ever.
  if (!figures_.ready || (!work.urgent && figures_.queued > 0 && figures_.queued + work.weight > setup_.max_queue))
    return false;
  figures_.queued += work.weight;
  // The engine is woken once the caller has read a few requests, or all that are ready, and not for each.
  constexpr size_t kWorthWaking = 8;
  if (queue_.empty()) setup_.post([this] { wake_.notify_one(); });
  queue_.push_back(std::move(work));
  if (queue_.size() == kWorthWaking) wake_.notify_one();
  return true;
}

bool GroupCommit::offer_in_order(std::vector<Work> works, uint64_t failures) {
  {
    const std::lock_guard lock(mutex_);
    if (!figures_.ready || figures_.failures != failures) return false;
    for (Work& work : works) {
      figures_.queued += work.weight = std::max<size_t>(work.events.size(), 1);
      queue_.push_back(std::move(work));
    }
  }
  wake_.notify_one();
  return true;
}

std::unique_ptr<Database> GroupCommit::view() const {
  const std::lock_guard lock(mutex_);
  if (!figures_.ready) throw StoreError("the store is being opened again after a failure");
  return store_->database().view();
}

GroupCommit::Figures GroupCommit::figures() const {
  const std::lock_guard lock(mutex_);
  Figures figures = figures_;
  if (figures.ready) figures.health = store_->database().health();
  return figures;
}

void GroupCommit::open() {
  if (folder_.marker().needs_upgrade) setup_.notify(Notice::kUpgrading, "");
  auto store = std::make_unique<DiskStore>(folder_, setup_.store, setup_.database);
  if (const auto prepare = std::exchange(setup_.prepare, nullptr)) prepare(*store, setup_.rulebook);
  auto engine = std::make_unique<Engine>(setup_.settings, setup_.rulebook, *store);
  store->check_writable();
  store->leave_commits_to_caller();

  merged_.clear();
  store_ = std::move(store);
  engine_ = std::move(engine);
  const std::lock_guard lock(mutex_);
  figures_.ready = true;
  note_figures();
}

// The caller holds mutex_.
void GroupCommit::note_figures() {
  figures_.cache = store_->cache_figures();
  figures_.waiting = store_->progress().waiting;
  figures_.charges = store_->progress().all_charges();
  figures_.shared = store_->progress().shared;
  figures_.is_filling = engine_->is_filling_counters();
  figures_.counters_off = engine_->counters_off();
}

void GroupCommit::reopen() {
  try {
    open();
    setup_.notify(Notice::kRecovered, "");
  } catch (const std::exception& error) {
    if (std::exchange(last_refusal_, error.what()) != error.what()) setup_.notify(Notice::kStillDown, error.what());
  }
}

void GroupCommit::report_failure(const std::string& cause) {
  std::unique_lock lock(mutex_);
  if (!std::exchange(figures_.ready, false)) return;
  ++figures_.failures;
  lock.unlock();
  setup_.notify(Notice::kFailed, cause);
}

void GroupCommit::run() {
  constexpr auto kRetry = std::chrono::milliseconds(250);
  name_thread("engine");
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] {
      if (!figures_.ready) return !committing_;
      return !queue_.empty() || (!committing_ && (stopping_ || !judged_.empty()));
    });
    const size_t done = judged_.size();
    std::ranges::move(queue_, std::back_inserter(judged_));
    queue_.clear();
    if (figures_.ready) {
      if (judged_.empty()) return;
      lock.unlock();
      try {
        judge(std::span(judged_).subspan(done));
        start_commit();
      } catch (const std::exception& error) {
        report_failure(error.what());
      }
      continue;
    }
    figures_.queued = 0;
    lock.unlock();
    answer(std::exchange(judged_, {}));
    engine_.reset();
    store_.reset();
    lock.lock();
    if (wake_.wait_for(lock, kRetry, [&] { return stopping_; })) return;
    lock.unlock();
    reopen();
  }
}

void GroupCommit::look_up_old_names(const OldNames& names, Event& event) {
  constexpr size_t kMostRemembered = 1 << 20;
  // Which key holds a card must not depend on how many earlier events share its commit.
  engine_->finish();
  store_->stage_cards();
  Database& database = store_->database();
  if (merged_.size() == kMostRemembered) merged_.clear();
  if (merged_.insert(names.cards.front()).second) database.try_reading([&] { store_->merge(names.cards); });
  CardKey& card = event.record.charge.card;
  event.named_card = card;
  const StoredMemory* first = store_->cached(names.cards.front());
  card = first != nullptr && first->size() > 0 ? names.cards.front() : held_key(database, card, names.cards);
  if (names.unmasked_id.empty()) return;
  database.try_reading(
      [&] { event.had_unmasked = store_->find(names.unmasked_id) || store_->was_erased(names.unmasked_id); });
}

void GroupCommit::judge(std::span<Work> works) {
  cards_.clear();
  for (const Work& work : works) {
    list_cards(work.events, cards_);
    for (const OldNames& names : work.old_names) cards_.push_back(names.cards.front());
  }
  store_->preload(cards_, loaders_);
  for (Work& work : works) {
    if (work.is_cancelled) {
      engine_->finish();
      store_->database().try_reading([&] {
        if (work.is_cancelled(*store_)) work.events.clear();
      });
    }
    for (size_t i = 0; i < work.events.size(); ++i) {
      if (!work.old_names.empty()) look_up_old_names(work.old_names[i], work.events[i]);
      engine_->begin(work.events[i]);
    }
    if (!work.task) continue;
    engine_->finish();
    work.damaged = !store_->database().try_reading([&] { work.task(work, *store_, *engine_); });
    work.shared = store_->progress().shared;
    work.shared_digest = store_->progress().shared_digest;
  }
  engine_->finish();
}

// Does nothing while the last commit is still waiting for the disk.
void GroupCommit::start_commit() {
  if (const std::lock_guard lock(mutex_); committing_ || !figures_.ready) return;
  size_t weight = 0;
  std::optional<Rulebook> rulebook;
  for (Work& work : judged_) {
    weight += work.weight;
    for (const Event& event : work.events) {
      if (event.kind == Event::Kind::kReload) rulebook = *event.operation->rulebook;
      const bool answered = event.is_scored() && event.status != Event::Status::kConflict &&
                            event.status != Event::Status::kDamaged && event.status != Event::Status::kElsewhere;
      work.cited.push_back(
          answered ? Cited::by(event.record, store_->records(), store_->cached(event.record.charge.card)) : Cited());
    }
  }
  if (setup_.before_commit) setup_.before_commit(judged_, *store_);
  store_->seal();
  {
    const std::lock_guard lock(mutex_);
    committing_ = true;
    figures_.queued -= weight;
    note_figures();
  }
  const bool started = disk_.offer(
      [this, batch = std::exchange(judged_, {}), rulebook]() mutable { end_commit(std::move(batch), rulebook); });
  invariant(started, "one commit at a time waits for the disk");
}

void GroupCommit::end_commit(std::vector<Work> batch, const std::optional<Rulebook>& rulebook) {
  bool stored = true;
  try {
    store_->database().write_sealed();
  } catch (const std::exception& error) {
    stored = false;
    report_failure(error.what());
  }
  {
    const std::lock_guard lock(mutex_);
    if (stored && rulebook) setup_.rulebook = *rulebook;
    figures_.commits += static_cast<uint64_t>(stored);
    committing_ = false;
  }
  wake_.notify_one();
  for (Work& work : batch) work.stored = stored;
  answer(std::move(batch));
}

void GroupCommit::answer(std::vector<Work> batch) {
  if (batch.empty()) return;
  setup_.post([works = std::move(batch)]() mutable {
    for (Work& work : works) {
      if (work.done) work.done(work);
    }
  });
}

}  // namespace precedent
