#include "engine/calibrate/history.hpp"

#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/base/random.hpp"
#include "engine/calibrate/planting.hpp"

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

// Most histories have few new cards once they are under way, or none but thieves'. These stand in for them.
class NewCards {
 public:
  void start(const Charge& charge) {
    Copy copy{{}, charge.time.unix_ms};
    // A counter serves as the new card's key: no real card's hash will be so small.
    std::memcpy(copy.card.bytes.data(), &++started_, sizeof started_);
    copies_.try_emplace(charge.card, copy);
  }

  std::optional<Event> copy_of(const Event& event) {
    constexpr int64_t kLongestMs = 21 * kDayMs;
    constexpr size_t kMostCharges = 60;
    const auto found = copies_.find(event.record.charge.card);
    if (found == copies_.end()) return std::nullopt;
    Event copy;
    copy.is_copy = true;
    Charge& charge = copy.record.charge = event.record.charge;
    charge.card = found->second.card;
    charge.id += '\0';
    // The copy keeps its labels for calibration, but they must not arrive, or other cards would see each fraud twice.
    copy.record.awaited = event.record.awaited;
    copy.record.is_part_of_fraud = event.record.is_part_of_fraud;
    for (FollowUp& next : copy.record.awaited) next.arrived_ms = kNeverMs;
    if (++found->second.charges == kMostCharges || charge.time.unix_ms - found->second.started_ms > kLongestMs)
      copies_.erase(found);
    return copy;
  }

 private:
  struct Copy {
    CardKey card;
    int64_t started_ms = 0;
    size_t charges = 0;
  };

  std::unordered_map<CardKey, Copy, CardKeyHash> copies_;
  uint64_t started_ = 0;
};

}  // namespace

void Backtest::run(const Settings& settings, const Model& model, Period period, FunctionRef<void(const Event&)> visit,
                   const Trials& trials) const {
  const std::shared_ptr<Storage> storage = fresh_storage(history.size());
  const Policy policy{.rules = {}, .allow_unproven_declines = trials.declines_stand, .counters = counters};
  Engine engine(settings, {std::make_shared<Model>(model), nullptr, policy}, *storage, threads);
  Impostors impostors;
  NewCards new_cards;
  Planter planter(engine.signals().columns(), history.size(), trials.plant_every);
  size_t seen = 0;
  size_t copyable = 0;
  const auto try_beside = [&](const Event& event, std::vector<Event>& before) {
    const Charge& charge = event.record.charge;
    ++seen;
    if (trials.plant_every > 0) planter.advance(charge, trials.planted.contains(charge.time.unix_ms), before);
    if (trials.impostor_every > 0 && seen % trials.impostor_every == 0) {
      std::optional<Event> impostor = impostors.against(charge);
      if (impostor && period.contains(charge.time.unix_ms)) before.push_back(std::move(*impostor));
    }
    if (trials.impostor_every > 0 && (seen % trials.impostor_every == 0 || seen < trials.impostor_every))
      impostors.offer(charge);
    if (trials.copy_every > 0 && trials.copied.contains(charge.time.unix_ms) && copyable++ % trials.copy_every == 0)
      new_cards.start(charge);
    if (std::optional<Event> copy = new_cards.copy_of(event)) before.push_back(std::move(*copy));
  };
  std::vector<Event> mixed;
  history.each_batch(period.until_ms, [&](std::span<Event> events) {
    while (trials.from_empty && !events.empty() && events.front().record.charge.time.unix_ms < period.from_ms)
      events = events.subspan(1);
    if (events.empty()) return;
    if (trials.impostor_every > 0 || trials.plant_every > 0 ||
        (trials.copy_every > 0 && events.back().record.charge.time.unix_ms >= trials.copied.from_ms)) {
      mixed.clear();
      for (Event& event : events) {
        // Trials come first, so that an impostor does not follow the card's own charge within the same instant.
        try_beside(event, mixed);
        mixed.push_back(std::move(event));
      }
      events = mixed;
    }
    for (Event& event : events) event.decline_stands = trials.declines_stand;
    engine.apply(events);
    storage->commit();
    for (const Event& event : events) {
      if (period.contains(event.record.charge.time.unix_ms)) visit(event);
    }
  });
}

}  // namespace precedent
