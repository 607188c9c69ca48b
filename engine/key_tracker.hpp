#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engine/base/workers.hpp"
#include "engine/recall/storage.hpp"
#include "engine/score/model.hpp"
#include "engine/settings.hpp"
#include "engine/signals/attempt_reader.hpp"

namespace precedent {

// Keeps the memories of cards' attempts and of their keys, and measures the signals that come from them. None of those
// depends on a score or a decision, so a batch is measured before it is judged: first card by card, and then key by
// key. One thread at a time calls it.
class KeyTracker {
 public:
  KeyTracker(const Settings& settings, Storage& storage, Workers& workers);
  ~KeyTracker();
  KeyTracker(const KeyTracker&) = delete;
  KeyTracker& operator=(const KeyTracker&) = delete;

  const SignalList& list() const { return list_; }

  // Columns that the model was not calibrated on make no charge odd. It must have been made for `list`.
  void follow(const Model& model);

  // Fills the memories from the stored charges, unless they already hold the list's columns.
  void refill_if_stale(const Rates& rates, int64_t horizon_ms);

  // The record must stay where it is until `finish`, which fills in its signals. Nothing before `oldest_ms` counts.
  // So must `shared`, if there is one, which gets what the keys learn.
  void add(Record& record, std::optional<double> rate, int64_t oldest_ms, Learners learners,
           SharedCharge* shared = nullptr);
  void finish();

  // Takes a fraud label, or its withdrawal. It must have finished. Returns what that did beyond the card.
  SharedVerdict relabel(const Record& record, bool is_fraud, int64_t horizon_ms);

  // These take what another partition has learned.
  void take(const SharedVerdict& verdict, int64_t horizon_ms);
  void count_visit(int64_t time_ms);

 private:
  struct Job;
  struct Worker;
  struct Use {
    Job* job;
    size_t column;
    size_t shared_row;  // If the job has `shared`.
  };

  void visit_card(KeyMemory& card, Job& job, Worker& worker) const;
  void visit_key(KeyMemory& key, Use use, Worker& worker) const;

  void take_marks(std::span<const SharedVerdict::Mark> marks, size_t merchant_column, int64_t horizon_ms);

  const Settings& settings_;
  Storage& storage_;
  Workers& workers_;
  const SignalList list_;
  const AttemptReader reader_;
  std::vector<size_t> keys_;  // Places in the list.
  std::optional<size_t> merchant_;
  std::vector<bool> counted_;
  const SuspectedBreaches& suspects_;

  std::vector<std::unique_ptr<Worker>> own_;  // One for each of the workers.
  std::vector<std::unique_ptr<Job>> jobs_;
  size_t job_count_ = 0;
  // Each with its number in the order of arrival.
  std::vector<std::pair<KeyMemory*, size_t>> by_card_;
  std::vector<std::pair<KeyMemory*, size_t>> by_key_;
  std::vector<Use> uses_;
};

}  // namespace precedent
