#include "api/input/config/embedder_section.hpp"

#include "api/input/config/section.hpp"
#include "engine/encode/column_spec.hpp"

namespace precedent {

EmbedderOptions read_embedder(Section section) {
  EmbedderOptions embedder;
  section.read("url", embedder.url);
  section.read("model", embedder.model);
  section.read("key_variable", embedder.key_variable);
  section.read("dimension", embedder.dimension, 1, EncoderSpec::kMaxDimension);
  section.read("batch", embedder.batch, 1, 2048);
  section.read("retries", embedder.retries, 0, 20);
  section.read_duration("timeout", embedder.timeout_ms, 1);
  section.read_duration("deadline", embedder.deadline_ms, 1);
  embedder.cache = section.path("cache");
  section.finish();
  if (!section.exists()) return embedder;
  if (!embedder.url.starts_with("http://") && !embedder.url.starts_with("https://"))
    section.fail("url", R"(is needed, such as "http://127.0.0.1:8081/v1/embeddings")");
  if (embedder.model.empty()) section.fail("model", "is needed: the name that the server knows the model by");
  return embedder;
}

}  // namespace precedent
