// Scores a month of coffee and then a television, with the engine embedded and its store in the folder "cards".
#include <iostream>

#include "engine/engine.hpp"
#include "store/disk_store.hpp"

int main() {
  using namespace precedent;
  const Settings settings;
  const Secrets secrets("cards", {});
  const std::string key = find_hashing_key("cards", secrets).value_or(random_secret());
  StoreFolder folder("cards", settings.encoder.fingerprint(), key, secrets);
  DiskStore store(folder, {});
  Engine engine(settings, {std::make_shared<Model>(Model::built_in(false))}, store);

  for (int day = 0; day <= 30; ++day) {
    Event event;
    Charge& charge = event.record.charge;
    charge.id = "charge-" + std::to_string(day);
    charge.card = CardKey::of("4111111111111111", key);
    charge.time.unix_ms = (20'000 + day) * kDayMs;
    charge.amount.ticks = (day < 30 ? 4 : 1450) * Amount::kPerMajor;
    charge.merchant = day < 30 ? "cafe" : "televisions";
    engine.apply(event);
    store.commit();  // Act on an answer only after this.
    const Answer& answer = event.record.answer;
    if (day >= 29) std::cout << name_of(answer.decision) << ' ' << answer.score << ": " << answer.reasons[0] << '\n';
  }
}
