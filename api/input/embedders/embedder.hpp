#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "api/input/config/config.hpp"
#include "engine/calibrate/booster.hpp"

namespace precedent {

enum class RetryPolicy : bool { kOneTry, kRetry };

// Turns texts into vectors of unit length. Any number of threads may call one.
class Embedder {
 public:
  virtual ~Embedder() = default;

  virtual std::string name() const = 0;
  // A row for each text, zero for an empty one. Throws std::runtime_error if there is no good answer.
  virtual Matrix embed(std::span<const std::string> texts, RetryPolicy retry) = 0;
};

std::unique_ptr<Embedder> built_in_embedder();
// A client of the /v1/embeddings protocol, behind a cache on the disk.
std::unique_ptr<Embedder> remote_embedder(const EmbedderOptions& options);

}  // namespace precedent
