#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/base/thread_pool.hpp"
#include "store/disk/fallback_journal.hpp"
#include "store/disk/journal.hpp"

namespace precedent {

class Service;

// Charges that webhooks answered without the store. Each is kept in a journal, across restarts, until the store has
// learned it. Only the loop's thread calls it.
class FallbackQueue {
 public:
  FallbackQueue(Service& service, const std::filesystem::path& store);
  // Writes what the journal still lacks.
  ~FallbackQueue();
  FallbackQueue(const FallbackQueue&) = delete;
  FallbackQueue& operator=(const FallbackQueue&) = delete;

  // Takes up what an earlier process left, and visits each.
  void resume(const std::function<void(const WebhookCharge&)>& visit);

  // `saved` is called once the journal has the charge, or has failed to take it.
  void add(const WebhookCharge& charge, std::function<void()> saved);

  // Offers every charge to the store again, which drops those of erased cards. They leave the journal too.
  void drop_erased();

  size_t size() const { return charges_.size(); }

 private:
  void learn_next();
  void learn(uint64_t number);
  void remove(uint64_t number);
  void write_next();
  void end_write(bool was_rewrite, const std::string& failure);
  void retry_later();

  Service& service_;
  std::filesystem::path path_;
  std::map<uint64_t, std::string> charges_;  // Encoded, by number, which is their order of arrival.
  uint64_t next_number_ = 0;
  std::set<uint64_t> waiting_;  // To be offered to the store.
  std::set<uint64_t> blocked_;  // Held up by damage, until the store is salvaged.
  size_t learning_ = 0;
  bool retry_is_set_ = false;

  uint64_t saved_until_ = 0;  // The journal has every charge below this number.
  uint64_t saving_until_ = 0;
  size_t obsolete_ = 0;  // Records in the journal that are no longer in `charges_`.
  bool must_rewrite_ = false;
  bool is_writing_ = false;
  std::vector<std::function<void()>> told_by_next_write_;
  std::vector<std::function<void()>> told_by_this_write_;
  std::string last_failure_;

  Journal journal_;  // Only `pool_`'s thread uses it, until the destructor has stopped that.
  std::optional<ThreadPool> pool_{std::in_place, "fallbacks", 1, 1};
};

}  // namespace precedent
