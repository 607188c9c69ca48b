#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <unordered_set>
#include <vector>

#include "engine/base/thread_pool.hpp"
#include "engine/engine.hpp"
#include "store/disk/replica_state.hpp"
#include "store/disk_store.hpp"
#include "store/query/citations.hpp"

namespace precedent {

// What a store from before format 3 may know a charge by.
struct OldNames {
  std::vector<CardKey> cards;
  std::string unmasked_id;  // Empty unless its id is masked.
};

// The record of a cluster's log that some work came from.
struct LogRecord {
  uint64_t offset = 0;
  uint64_t hash = 0;
  uint64_t node = 0;  // That wrote it.
  uint64_t serial = 0;
  std::optional<Heartbeat> heartbeat{};
  std::optional<std::string> answers_topic{};  // For a change of rulebook: where answers go from here on, if anywhere.
  std::optional<std::pair<size_t, uint64_t>> received{};  // A partition, and how many of its changes have now come.
};

// One request's share of a commit. It needs no lock: it is moved from thread to thread, and one owns it at a time.
struct Work {
  std::vector<Event> events;
  std::vector<OldNames> old_names{};  // For each event, or for none.

  // Called just before the events are judged. If it returns true, they are dropped.
  std::function<bool(DiskStore&)> is_cancelled{};
  // Runs after the events. If it throws DamageError, it must have changed nothing.
  std::function<void(Work&, DiskStore&, Engine&)> task{};

  std::optional<LogRecord> from_log{};

  bool urgent = false;  // It is taken even when the queue is full.
  // Called through `Setup::post`, once the work is on the disk or has failed.
  std::function<void(Work&)> done{};

  bool stored = false;
  std::string refusal{};       // Why it was not, if trying again would not help.
  bool damaged = false;        // The task could not be done.
  std::vector<Cited> cited{};  // For each event.
  // If it has a task: the store's `Progress::shared` and its digest after that.
  uint64_t shared = 0;
  uint64_t shared_digest = 0;
  // For a cluster's command that does nothing: by partition, how many of its changes had come here by then.
  std::vector<uint64_t> received{};
  std::string answer{};  // Another node's, to a query.

  size_t weight = 0;  // How much it counts towards `max_queue`. `offer` sets it.
};

// Runs the engine and writes the store, on a thread each. All the work that is judged while one commit waits for the
// disk shares the next, and so one sync. After any failure it drops the store, so that memory cannot be ahead of the
// disk, and opens it again as soon as it can be written. Any thread may call it.
class GroupCommit {
 public:
  enum class Notice : uint8_t { kUpgrading, kFailed, kStillDown, kRecovered };

  struct Setup {
    Settings settings;
    Rulebook rulebook;
    StoreOptions store;
    DatabaseOptions database{};
    size_t max_queue = 0;  // In events.
    // Any thread may call these. `post` queues a job for the owner's thread, which in `serve` is the loop.
    std::function<void(std::function<void()>)> post;
    std::function<void(Notice, const std::string& cause)> notify;
    // Called once, when the store is first open and before the engine has the rulebook. What it stages is committed.
    std::function<void(DiskStore&, Rulebook&)> prepare{};
    // Called on the engine's thread with the judged work of each commit, which has what it stages. If it throws, that
    // is a failure of the store.
    std::function<void(std::span<const Work>, DiskStore&)> before_commit{};
  };

  struct Figures {
    CacheFigures cache;
    Database::Health health;
    size_t queued = 0;  // Events that are not yet in a commit.
    uint64_t commits = 0;
    uint64_t failures = 0;
    uint64_t charges = 0;  // Ever learned.
    uint64_t waiting = 0;  // Ids that follow-ups wait for.
    uint64_t shared = 0;   // Changes that it has had for other partitions, whether or not they are on the disk yet.
    std::vector<std::string> counters_off{};
    bool is_filling = false;
    bool ready = false;

    // Takes in those of another partition's store.
    void add(const Figures& other);
  };

  // Throws if the store cannot be opened now.
  GroupCommit(StoreFolder& folder, Setup setup);
  // Finishes what is queued.
  ~GroupCommit();
  GroupCommit(const GroupCommit&) = delete;
  GroupCommit& operator=(const GroupCommit&) = delete;

  // False, at once, if the queue is full or the store is down. The work is then left as it was.
  [[nodiscard]] bool offer(Work& work);
  // For work that must be done in order, and without a gap. It shares one commit. It is taken however full the queue
  // is, but not if the store has failed since it had had this many failures.
  [[nodiscard]] bool offer_in_order(std::vector<Work> works, uint64_t failures);
  // What is on the disk. Throws StoreError while the store is down.
  std::unique_ptr<Database> view() const;
  Figures figures() const;

 private:
  void run();

  void look_up_old_names(const OldNames& names, Event& event);
  void judge(std::span<Work> works);
  void start_commit();
  void end_commit(std::vector<Work> batch, const std::optional<Rulebook>& rulebook);
  void answer(std::vector<Work> batch);
  void note_figures();
  void open();
  void reopen();
  void report_failure(const std::string& cause);

  StoreFolder& folder_;
  Setup setup_;  // Only its rulebook changes: under mutex_, while `committing_`. `open` reads it between commits.

  // Only the engine's thread uses these.
  std::vector<Work> judged_;  // Judged, but not yet in a commit.
  std::vector<CardKey> cards_;
  Workers loaders_{4, Workers::Rest::kSleep};  // They may wait for the disk, so there can be more than cores.
  std::string last_refusal_;
  std::unordered_set<CardKey, CardKeyHash> merged_;  // Cards whose old spellings were already merged.
  // The engine's thread owns these. The store's database is also used by the disk's thread while `committing_`, and by
  // any thread that holds mutex_ while `figures_.ready`.
  std::unique_ptr<DiskStore> store_;
  std::unique_ptr<Engine> engine_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Work> queue_;  // Guarded by mutex_.
  Figures figures_;          // Guarded by mutex_.
  bool committing_ = false;  // Guarded by mutex_.
  bool stopping_ = false;    // Guarded by mutex_.

  ThreadPool disk_{"disk", 1, 1};
  std::thread thread_;
};

}  // namespace precedent
