#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "api/input/embedders/embedding_stage.hpp"
#include "api/input/files/file_set.hpp"
#include "api/input/files/id_resolver.hpp"
#include "api/input/files/increments.hpp"
#include "engine/calibrate/daily_counts.hpp"
#include "engine/calibrate/history.hpp"

namespace precedent {

// The charges of some files in time order, ties in file order. All rows are read and checked before any is handed
// over, in bounded memory. Cards are hashed as they are read.
class Timeline final : public History {
 public:
  struct Plan {
    const EncoderSpec& encoder;
    std::string hashing_key;
    int64_t label_delay_ms = 0;
    std::optional<int64_t> now_ms{};      // Set to refuse times that are ahead of the clock.
    const KnownCharges* known = nullptr;  // Set to check ids against a store.
    EmbeddingStage* embedding = nullptr;  // It must outlive the timeline.
    size_t threads = 1;
  };

  // Throws InputError for bad rows, unless `bad` sets them aside.
  Timeline(FileSet& files, const Plan& plan, BadRows& bad);

  size_t size() const override { return times_.total(); }
  int64_t first_ms() const override { return first_ms_; }
  int64_t last_ms() const override { return last_ms_; }

  const DailyCounts& times() const { return times_; }
  void each_batch(int64_t until_ms, FunctionRef<void(std::span<Event>)> visit) const override;

  // Events, each with the cells of the columns that were to be kept.
  struct Batch {
    std::vector<Event> events;
    std::vector<std::vector<std::string>> kept;
  };

  // Calls `work` on each batch in order, and then `finish`. With threads, the batch before is finished and the one
  // after is read meanwhile.
  void run_pipelined(int64_t until_ms, FunctionRef<void(Batch&)> work, FunctionRef<void(const Batch&)> finish) const;

  class Cursor {
   public:
    Cursor(const Timeline& timeline, int64_t until_ms);

    // False, with the batch empty, at the end. A batch that is passed again keeps its memory.
    bool next(Batch& batch);

   private:
    friend Timeline;
    bool next(Event& event, std::vector<std::string>& kept);

    Sorter::Cursor rows_;
    Sorter::Cursor patches_;
    int64_t until_ms_;
    int64_t label_delay_ms_;
    EmbeddingStage* embedding_;
    const Increments& increments_;
  };

 private:
  Sorter rows_;
  Sorter patches_;
  int64_t label_delay_ms_;
  EmbeddingStage* embedding_;
  size_t threads_;
  Increments increments_;
  DailyCounts times_;
  int64_t first_ms_ = kDistantFutureMs;
  int64_t last_ms_ = kDistantPastMs;
};

}  // namespace precedent
