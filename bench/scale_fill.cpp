#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "bench/traffic.hpp"
#include "engine/engine.hpp"
#include "store/disk_store.hpp"

namespace precedent::bench {
namespace {

// Cards arrive in waves that fit in the cache, which fills a store several times sooner than an even mix would.
void fill(const std::filesystem::path& path, uint64_t first_card, uint64_t end_card) {
  constexpr uint64_t kWave = 80;
  constexpr int kChargesEach = 50;
  const Settings settings;
  const Secrets secrets(path, {});
  const std::string key = find_hashing_key(path, secrets).value_or(random_secret());
  StoreFolder folder(path, settings.encoder.fingerprint(), key, secrets);
  DiskStore store(folder, {.cache_bytes = size_t{16} << 20}, {.sync = false});
  Engine engine(settings, {std::make_shared<Model>(Model::built_in(false))}, store);
  Random random(first_card);
  for (uint64_t wave = first_card; wave < end_card; wave += kWave) {
    std::vector<Event> events;
    for (uint64_t card = wave; card < std::min(wave + kWave, end_card); ++card) {
      const CardKey hashed = CardKey::of(std::to_string(card), key);
      for (int day = 0; day < kChargesEach; ++day) {
        Record& record = events.emplace_back().record;
        record.charge = sparkov_like(random, card, kStartMs + day * kDayMs + std::llround(random.uniform() * kDayMs));
        record.charge.card = hashed;
        record.arrived_ms = record.charge.time.unix_ms;
      }
    }
    std::ranges::sort(events, {}, [](const Event& event) { return event.record.arrived_ms; });
    engine.apply(events);
    store.commit();
  }
  store.database().flush();
  store.database().purge("");
}

}  // namespace

}  // namespace precedent::bench

// scale_fill STORE FIRST_CARD END_CARD: gives each of those cards 50 charges, and compacts the store.
int main(int count, char** words) {
  if (count != 4) return 2;
  precedent::bench::fill(words[1], std::stoull(words[2]), std::stoull(words[3]));
}
