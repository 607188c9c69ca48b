#pragma once

#include <memory>
#include <span>
#include <vector>

#include "api/input/embedders/embedder.hpp"
#include "engine/encode/encoder.hpp"
#include "engine/event.hpp"

namespace precedent {

// Gives charges what the outside embedder makes of their text, before the engine sees them. Any number of threads may
// call it.
class EmbeddingStage {
 public:
  EmbeddingStage(const EncoderSpec& spec, const EmbedderOptions& options);

  // Whether any column uses the outside embedder.
  bool is_needed() const { return embedder_ != nullptr; }
  void attach(std::span<Event> events, RetryPolicy retry);

 private:
  std::vector<ColumnSpec> columns_;
  Encoder encoder_;  // Shared without a lock: only its const `text_of` is called, which uses no cache.
  std::unique_ptr<Embedder> embedder_;
};

}  // namespace precedent
