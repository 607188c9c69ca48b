#include "api/service/writer.hpp"

#include <chrono>
#include <utility>

#include <algorithm>
#include <nlohmann/json.hpp>
#include "api/http/log.hpp"
#include "engine/base/errors.hpp"
#include "store/format/memory_codec.hpp"

namespace precedent {

StoreWriter::StoreWriter(StoreFolder& folder, Setup setup, Loop& loop)
    : folder_(folder), setup_(std::move(setup)), loop_(loop) {
  open();
  thread_ = std::thread([this] { run(); });
}

StoreWriter::~StoreWriter() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

bool StoreWriter::offer(Work& work) {
  {
    const std::lock_guard lock(mutex_);
    // An empty queue takes any work, so that the largest batch is never refused for ever.
    if (!figures_.ready || (figures_.queued > 0 && figures_.queued + work.weight() > setup_.max_queue)) return false;
    figures_.queued += work.weight();
    queue_.push_back(std::move(work));
  }
  wake_.notify_one();
  return true;
}

std::unique_ptr<Database> StoreWriter::view() const {
  const std::lock_guard lock(mutex_);
  if (!figures_.ready) throw StoreError("the store is being opened again after a failure");
  return store_->database().view();
}

StoreWriter::Figures StoreWriter::figures() const {
  const std::lock_guard lock(mutex_);
  return figures_;
}

void StoreWriter::open() {
  auto store = std::make_unique<DiskStore>(folder_, setup_.store, setup_.database);
  // A store can open on a disk that takes no write, so one is tried.
  store->database().put(keys::kProgress, codec::encode_progress(store->progress()));
  store->commit();
  store_ = std::move(store);
  engine_ = std::make_unique<Engine>(setup_.settings, setup_.rulebook, *store_);
  const std::lock_guard lock(mutex_);
  figures_.ready = true;
  figures_.charges = store_->progress().next_sequence;
}

void StoreWriter::close(const std::string& cause) {
  log_event(Level::kError, "store_failed", {{"cause", cause}});
  {
    const std::lock_guard lock(mutex_);
    figures_.ready = false;
    ++figures_.failures;
  }
  engine_.reset();
  store_.reset();
}

void StoreWriter::run() {
  constexpr auto kRetry = std::chrono::milliseconds(250);
  std::string last_refusal;
  while (true) {
    auto batch = std::make_shared<std::vector<Work>>();
    {
      std::unique_lock lock(mutex_);
      const auto wanted = [&] { return stopping_ || !queue_.empty(); };
      store_ ? wake_.wait(lock, wanted) : static_cast<void>(wake_.wait_for(lock, kRetry, wanted));
      if (stopping_ && queue_.empty()) return;
      batch->swap(queue_);
      figures_.queued = 0;
    }
    try {
      if (store_) {
        commit(*batch);
      } else if (batch->empty()) {
        open();
        log_event(Level::kInfo, "store_recovered", Json::object());
      }
    } catch (const std::exception& error) {
      if (store_) {
        close(error.what());
      } else if (std::exchange(last_refusal, error.what()) != error.what()) {
        log_event(Level::kWarning, "store_still_down", {{"cause", error.what()}});
      }
    }
    if (batch->empty()) continue;
    loop_.post([batch = std::move(batch)] {
      for (Work& work : *batch) {
        if (work.done) work.done(work);
      }
    });
  }
}

void StoreWriter::apply(std::span<Work> works) {
  events_.clear();
  for (Work& work : works) std::ranges::move(work.events, std::back_inserter(events_));
  engine_->apply(events_);
  auto next = events_.begin();
  for (Work& work : works) {
    for (Event& event : work.events) event = std::move(*next++);
  }
}

void StoreWriter::commit(std::vector<Work>& batch) {
  for (auto first = batch.begin(); first != batch.end();) {
    const auto task = std::find_if(first, batch.end(), [](const Work& work) { return static_cast<bool>(work.task); });
    const auto end = task == batch.end() ? task : task + 1;
    apply({first, end});
    if (task != batch.end()) task->task(*store_, *engine_);
    first = end;
  }
  store_->commit();
  setup_.rulebook = engine_->rulebook();
  for (Work& work : batch) {
    for (const Event& event : work.events) {
      const bool answered = event.kind != Event::Kind::kFollowUp && event.status != Event::Status::kConflict;
      work.cited.push_back(
          answered ? Cited::by(event.record, store_->ledger(), store_->briefs(event.record.charge.card)) : Cited());
    }
    work.stored = true;
  }
  const std::lock_guard lock(mutex_);
  ++figures_.commits;
  figures_.cache = store_->cache_figures();
  figures_.charges = store_->progress().next_sequence;
}

}  // namespace precedent
