#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "engine/base/workers.hpp"
#include "engine/counter_tracker.hpp"
#include "engine/event.hpp"
#include "engine/judge.hpp"
#include "engine/key_tracker.hpp"
#include "engine/recall/storage.hpp"
#include "engine/settings.hpp"

namespace precedent {

// Scores charges and learns from them. The results are a function of the events and their order alone: not of the
// clock, the number of threads, the size of the batches, or when the storage is committed or reopened.
//
// One thread at a time calls it. Nothing is promised to be durable until the caller commits the storage. The engine
// commits too, where one call brings so many awaited follow-ups due that they would not fit in memory.
class Engine {
 public:
  // A step: the cohort and the known frauds are maintained once in this many charges. A step ends a segment, so it is
  // also the best size for a batch.
  static constexpr uint64_t kStepCharges = 4096;

  // Throws InputError if the settings would lower the limits that the storage remembers. If they score other columns
  // than the storage last had, it first fills the keys' memories again from the stored charges, and commits.
  Engine(Settings settings, Rulebook rulebook, Storage& storage, size_t threads = 1);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  const Settings& settings() const { return settings_; }
  const Rulebook& rulebook() const { return rulebook_; }
  const Rates& rates() const { return rates_; }
  // The signals that its answers have.
  const SignalList& signals() const { return list_; }

  // Handles the events as if one by one. Their charges must have passed `Encoder::check`.
  void apply(std::span<Event> events);
  void apply(Event& event) { apply({&event, 1}); }
  // The same in two steps, for events that do not lie side by side. They must stay where they are until `finish`.
  void begin(Event& event);
  void finish();

  // Applies all the awaited follow-ups that are due before the newest charge or `until_ms`, and drops all that has
  // expired, however much that is. It may commit.
  void catch_up(int64_t until_ms = kDistantPastMs);

  // A counter that is new to the storage has no value until it has filled and a kTurnOnCounters event follows. This
  // reads up to `most` stored charges into such counters, and changes no answer. True if none is left to read.
  bool fill_counters(size_t most) {
    finish_segment();
    return counters_.fill(most, rates_);
  }
  std::vector<std::string> counters_off() const { return counters_.off(); }
  bool is_filling_counters() const { return counters_.is_filling(); }

 private:
  // An event that has been looked up and waits to be judged with the others of its segment.
  struct Job {
    Event* event = nullptr;
    Memory* card = nullptr;
    bool learn = false;

    std::optional<double> rate;
    int64_t oldest_ms = 0;  // Nothing earlier counts.
    Entry entry;
    std::vector<int16_t> vector;
    Lookups lookups;
    std::unique_ptr<SharedCharge> shared;  // Null unless other partitions are to hear of it.
  };

  struct IdSet;

  void adopt(Rulebook rulebook);
  bool look_up(Event& event);
  void take_charge(Event& event);
  Job& start_judging(Event& event, Learners learners, uint16_t home, std::unique_ptr<SharedCharge> shared);
  void look_up_for_rules(Job& job, const Event& event, const CardKey& named, Learners learners);
  size_t confirmed_frauds(const Memory& card, uint64_t replacement);

  std::optional<Record> authorisation_of(const Charge& increment);
  static Event as_whole(const Record& increment, const Record& authorisation);
  std::optional<double> confirmed_increment(const Charge& retry, const Record& authorisation);
  void finish_increment(Event& event, Event& whole, bool learn);
  void update_related(const Record& record, const FollowUp& cause, bool was_awaited);
  void label_increments(const Record& authorisation, const FollowUp& cause);

  void take_follow_up(Event& event);
  std::optional<Record> find_followed(Event& event);
  Event follow_at_once(const std::string& id, const FollowUp& follow_up, int64_t now_ms = 0);
  void keep_waiting(Event& event);
  void take_waiting(const std::string& name, bool names_clearing, Event& event, int64_t now_ms);
  void take_operation(Event& event);
  size_t take_due(int64_t time_ms, size_t most);
  void advance_time(int64_t time_ms);
  void await(Record& known, std::span<const FollowUp> follow_ups);
  // Brings the record's entry up to date. First calls `before`, with true if that leaves its vouching unchanged.
  static void update_entry(Memory& memory, const Record& record, std::optional<double> rate,
                           FunctionRef<void(bool)> before);
  void update_entries(Event& event, Label was);
  bool finish_if_pending(const std::string& id);

  void update_shared_frauds(const Record& record, const Memory& card);
  void take_fraud(const SharedFraud& fraud);

  bool is_partition() const { return !storage_.progress().partition.is_whole(); }
  bool is_elsewhere(const CardKey& owner, Event& event) const;
  bool is_elsewhere(const std::string& id, bool is_clearing, Event& event) const;
  std::unique_ptr<SharedCharge> to_share(const Event& event) const;
  void share(SharedChange change);
  void receive(size_t partition, const SharedChange& change);
  void take_first_step(Event& event);
  void share_home(uint16_t home);
  void learn_currency(const SharedCharge& shared);
  void take_rows(const SharedRows& shared);

  uint16_t fixed_home() const;
  void use_home(uint16_t home);
  void use_fixed_home();
  std::optional<double> rate_of(const Charge& charge) const { return rates_.of(pack_currency(charge.currency)); }
  Memory& with_current_rates(Memory& memory);
  Job& add_job(Event& event, Memory& card, bool learn);
  void run_job(Job& job, Judge& judge, const Memory& cohort, const Memory& known_frauds) const;
  void finish_segment();
  void do_periodic_maintenance();
  void judge_segment(std::span<Job> jobs);

  Settings settings_;
  Rulebook rulebook_;
  Storage& storage_;
  Limits limits_;
  int64_t horizon_ms_;  // Charges before it have expired, whether or not the storage has dropped them yet.
  Rates rates_;
  Workers workers_;
  KeyTracker keys_;
  CounterTracker counters_;
  SignalList list_;
  std::vector<std::pair<uint64_t, Grouping>> lists_;  // The policy's, each with its id.
  bool reads_confirmed_frauds_ = false;
  std::vector<std::unique_ptr<Judge>> judges_;  // One for each worker, so that they need no lock.
  std::vector<CardKey> cards_;

  // A segment is consecutive events that cannot affect each other across cards, so its cards are judged in parallel.
  std::vector<Job> jobs_;  // While a segment is judged, one worker has each card's jobs and memory to itself.
  size_t job_count_ = 0;
  std::vector<std::pair<const Memory*, Job*>> by_card_;
  std::unique_ptr<IdSet> segment_ids_;
  int64_t segment_earliest_ms_ = kDistantFutureMs;
  int64_t segment_due_ms_ = kDistantFutureMs;
  std::deque<Event> arrivals_;  // Awaited follow-ups that came due, which no caller's event holds.
  size_t arrival_count_ = 0;
};

}  // namespace precedent
