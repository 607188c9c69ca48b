// Scores a month of coffee and then a television, with the engine embedded and its store in the folder "cards".
// Usage: example [CONFIGURATION [MODEL]]
#include <iostream>

#include "api/input/config/config.hpp"
#include "api/input/config/model_file.hpp"
#include "engine/engine.hpp"
#include "store/disk_store.hpp"

int main(int argc, char** argv) {
  using namespace precedent;
  Config config = load_config(argc > 1 ? argv[1] : "");
  const std::shared_ptr<const Model> model = load_model(argc > 2 ? argv[2] : "", config.settings);
  const Secrets secrets("cards", config.secrets);
  const std::string key = find_hashing_key("cards", secrets).value_or(random_secret());
  StoreFolder folder("cards", config.settings.encoder.fingerprint(), key, secrets);
  DiskStore store(folder, config.store);
  Engine engine(config.settings, {model, nullptr, config.policy}, store);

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
