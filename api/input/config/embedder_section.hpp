#pragma once

#include <filesystem>
#include <string>

#include "engine/base/units.hpp"

namespace precedent {

class Section;

// A server that speaks the /v1/embeddings protocol. Without a URL, no text leaves the machine.
struct EmbedderOptions {
  std::string url;
  std::string model;
  std::string key_variable = "PRECEDENT_EMBEDDER_KEY";
  size_t dimension = 0;  // Zero takes that of the first reply.
  size_t batch = 32;
  size_t retries = 4;
  int64_t timeout_ms = kMinuteMs;
  int64_t deadline_ms = 200;    // How long `serve` holds a charge for it.
  std::filesystem::path cache;  // Empty for the user's cache folder.
};

EmbedderOptions read_embedder(Section section);

}  // namespace precedent
