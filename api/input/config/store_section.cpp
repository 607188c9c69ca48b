#include "api/input/config/parts.hpp"

namespace precedent {

void read_store(Section section, Config& config) {
  size_t cache_mb = config.store.cache_bytes >> 20;
  section.read("graph_from", config.store.graph_from, 0, 1'000'000'000);
  section.read("cache_mb", cache_mb, 0, 1'000'000);
  size_t scratch_mb = 0;
  section.read("scratch_mb", scratch_mb, 0, 100'000'000);
  if (section.has("scratch_mb")) config.store.scratch_bytes = scratch_mb << 20;
  int64_t retention_ms = 0;
  section.read_duration("retention", retention_ms, kDayMs);
  if (section.has("retention")) config.settings.limits.retention_ms = retention_ms;
  config.secrets = section.path("secrets");
  section.finish();
  config.store.cache_bytes = cache_mb << 20;
}

}  // namespace precedent
