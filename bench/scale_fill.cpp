#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "bench/traffic.hpp"
#include "engine/base/hash.hpp"
#include "engine/engine.hpp"
#include "store/disk_store.hpp"

namespace precedent::bench {
namespace {

// Cards arrive in waves that fit in the cache, in the order of their keys. That fills a store many times sooner than an
// even mix would, and after compaction the files are the same.
void fill(const std::filesystem::path& path, uint64_t cards) {
  constexpr size_t kWave = 40;
  constexpr int kChargesEach = 50;
  const Settings settings;
  const std::string key = random_secret();
  StoreFolder folder(path, settings.encoder.fingerprint(), key, Secrets(path, {}));
  DiskStore store(folder, {.cache_bytes = size_t{4} << 20, .busy_key_bytes = machine_memory() / 2}, {.sync = false});
  Engine engine(settings, {std::make_shared<Model>(Model::built_in(false))}, store);

  std::vector<std::pair<CardKey, uint64_t>> by_key;
  by_key.reserve(cards);
  Hmac keyed(key);
  for (uint64_t card = 0; card < cards; ++card) by_key.emplace_back(CardKey::of(std::to_string(card), keyed), card);
  std::ranges::sort(by_key);

  Random random(0);
  std::vector<Event> events;
  AsyncTask writing(2);
  for (size_t first = 0; first < cards; first += kWave) {
    const auto wave = std::span(by_key).subspan(first, std::min(kWave, cards - first));
    events.resize(wave.size() * kChargesEach);
    for (size_t i = 0; i < events.size(); ++i) {
      const auto& [hashed, card] = wave[i % wave.size()];
      const auto day = static_cast<int64_t>(i / wave.size());
      Record& record = events[i].record;
      record.charge = sparkov_like(random, card, kStartMs + day * kDayMs + std::llround(random.uniform() * kDayMs));
      record.charge.card = hashed;
      record.arrived_ms = record.charge.time.unix_ms;
    }
    engine.apply(events);
    writing.wait();
    store.seal();
    writing.start([&] { store.database().write_sealed(); });
  }
  writing.wait();
  store.database().flush();
  store.database().compact();
}

}  // namespace

}  // namespace precedent::bench

// scale_fill STORE CARDS: makes a store in which each card has 50 charges, and compacts it.
int main(int count, char** words) {
  if (count != 3) return 2;
  precedent::bench::fill(words[1], std::stoull(words[2]));
}
