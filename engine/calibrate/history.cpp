#include "engine/calibrate/history.hpp"

#include <optional>
#include <vector>

#include "engine/base/random.hpp"

namespace precedent {
namespace {

// Draws impostors from a pool of recent charges. Neighbours in a file would be too much alike.
class Impostors {
 public:
  void offer(const Charge& charge) {
    constexpr size_t kPoolSize = 512;
    if (!charge.is_spending()) return;
    (pool_.size() < kPoolSize ? pool_.emplace_back() : pool_[random_.below(kPoolSize)]) = charge;
  }

  std::optional<Event> against(const Charge& own) {
    if (pool_.empty()) return std::nullopt;
    Event event;
    event.kind = Event::Kind::kDryRun;
    Charge& charge = event.record.charge = pool_[random_.below(pool_.size())];
    if (charge.card == own.card) return std::nullopt;
    charge.id.clear();
    charge.card = own.card;
    charge.time = own.time;
    return event;
  }

 private:
  std::vector<Charge> pool_;
  Random random_{0};
};

}  // namespace

void Backtest::run(const Settings& settings, const Model& model, Period period, FunctionRef<void(const Event&)> visit,
                   size_t impostor_every) const {
  const std::shared_ptr<Storage> storage = fresh_storage(history.size());
  Engine engine(settings, {std::make_shared<Model>(model)}, *storage, threads);
  Impostors impostors;
  std::vector<Event> mixed;
  size_t seen = 0;
  history.each_batch(period.until_ms, [&](std::span<Event> events) {
    if (impostor_every > 0) {
      mixed.clear();
      for (Event& event : events) {
        const Charge& charge = event.record.charge;
        if (++seen % impostor_every == 0) {
          std::optional<Event> impostor = impostors.against(charge);
          // Tried first, so that it does not follow the card's own charge within the same instant.
          if (impostor && period.contains(charge.time.unix_ms)) mixed.push_back(std::move(*impostor));
        }
        if (seen % impostor_every == 0 || seen < impostor_every) impostors.offer(charge);
        mixed.push_back(std::move(event));
      }
      events = mixed;
    }
    engine.apply(events);
    storage->commit();
    for (const Event& event : events) {
      if (period.contains(event.record.charge.time.unix_ms)) visit(event);
    }
  });
}

}  // namespace precedent
